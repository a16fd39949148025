// A PC's boot sector that stands for a guest with no shell. For each line that is typed at its
// prompt, it prints the start of its second disk and then counts down from WORK.
//   cc -DWORK=1000 -nostdlib -static -Wl,-Ttext=0x7c00,--oformat=binary tiny_guest.S
        .code16
        .globl _start
_start: xor %ax, %ax
        mov %ax, %ds
        mov %ax, %es
        mov $0x0201, %ax        // The BIOS reads one sector
        mov $0x8000, %bx
        mov $1, %cx
        mov $0x81, %dx          // of the second disk.
        int $0x13
        cli
        mov $banner, %si
        call print
ready:  mov $prompt, %si
        call print
key:    mov $0x3fd, %dx         // The serial port's status
        in %dx, %al
        test $1, %al
        jz key
        mov $0x3f8, %dx
        in %dx, %al
        out %al, %dx
        cmp $'\r', %al
        jne key
        mov $0x8000, %si
        call print
        mov $WORK, %ecx
work:   dec %ecx
        jnz work
        mov $done, %si
        call print
#ifdef RESETS
        mov $0xfe, %al
        out %al, $0x64          // The keyboard controller's reset line
#endif
        jmp ready

print:  mov $0x3f8, %dx
        lodsb
        test %al, %al
        jz return
        out %al, %dx
        jmp print
return: ret

banner: .asciz "tiny guest\r\n"
prompt: .asciz "$ "
done:   .asciz "done\r\n"
        .org 510
        .word 0xaa55
        .org 1 << 20            // A BIOS cannot read a disk smaller than a cylinder.
