# Stands in for the Makefile of a Linux from before tinyconfig, olddefconfig and arch/x86.
config %config:
	test $@ = oldconfig || { test $@ = allnoconfig && cp $(KCONFIG_ALLCONFIG) .config; }
	test -n "$$KCONFIG_NOTIMESTAMP" || date "+# %N" >> .config

bzImage:
	$(HOSTCC) -Wall -Werror scripts/tool.c scripts/more.c -o scripts/tool
	$(CC) -Iinclude -c mm/fault.c -o mm/fault.o
	for name in start driver; do $(CC) -c mm/$$name.c -o mm/$$name.o; done
	touch mm/.fault.o.cmd mm/.start.o.cmd mm/.driver.o.cmd System.map
	echo 'cmd_mm/built-in.o := ld -r -o mm/built-in.o mm/fault.o mm/core.o' > mm/.built-in.o.cmd
	echo 'cmd_mm/core.o := ld -r -o mm/core.o mm/start.o' > mm/.core.o.cmd
	mkdir -p arch/$(ARCH)/boot
	echo old kernel > arch/$(ARCH)/boot/bzImage
