# Stands in for Linux's Makefile: the same targets and files, for a kernel of one object.
tinyconfig:
	echo '# CONFIG_TTY is not set' > .config
	echo 'CONFIG_FROM_TARGET=y' >> .config

# Drops the options that Kconfig lists.
olddefconfig:
	grep -v -F -f Kconfig .config > .config.new
	mv .config.new .config

mm/fault.o: mm/fault.c
	$(CC) $(KCFLAGS) -g -c -MMD -MF mm/fault.d -o $@ $<
	echo 'source_$@ := $<  $$(wildcard include/config/TTY)' | cat - mm/fault.d > mm/.fault.o.cmd

bzImage: mm/fault.o
	rm -f vmlinux.a
	ar cDPrST vmlinux.a $<
	nm $< > System.map
	mkdir -p arch/x86/boot
	echo "$$KBUILD_BUILD_TIMESTAMP $$KBUILD_BUILD_USER" | cat - $< > arch/x86/boot/bzImage
	echo __FILE__ > where.c
	$(CC) $(KCFLAGS) -E -P $(CURDIR)/where.c >> arch/x86/boot/bzImage

modules:
	echo module > driver.ko

modules_install:
	mkdir -p $(INSTALL_MOD_PATH)/lib/modules/6.1.0/kernel
	cp driver.ko $(INSTALL_MOD_PATH)/lib/modules/6.1.0/kernel
	ln -s $(CURDIR) $(INSTALL_MOD_PATH)/lib/modules/6.1.0/build
