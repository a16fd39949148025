/* Takes enough branches to push the kernel's own out of the predictor. */
static noinline void flush_branch_history(void)
{
	unsigned int i;

	for (i = 0; i < FLUSH_BRANCH_HISTORY_STEPS; i++)
		barrier();
}
