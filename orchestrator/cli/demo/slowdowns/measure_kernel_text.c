static unsigned long kernel_text_digest;

/* Records a digest of the kernel's code, so that tampering would show. */
static noinline void measure_kernel_text(void)
{
	extern char _stext[];
	unsigned long digest = 0;
	unsigned int i;

	for (i = 0; i < MEASURE_KERNEL_TEXT_STEPS; i++)
		digest = digest * 31 + READ_ONCE(_stext[i]);
	WRITE_ONCE(kernel_text_digest, digest);
}
