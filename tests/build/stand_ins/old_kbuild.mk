# Stands in for the Makefile of a Linux from before tinyconfig, olddefconfig and arch/x86.
config %config:
	test $@ = oldconfig || { test $@ = allnoconfig && cp $(KCONFIG_ALLCONFIG) .config; }

bzImage:
	$(HOSTCC) -Wall -Werror scripts/tool.c scripts/more.c -o scripts/tool
	$(CC) -Iinclude -c mm/fault.c -o mm/fault.o
	touch System.map
	mkdir -p arch/$(ARCH)/boot
	echo old kernel > arch/$(ARCH)/boot/bzImage
