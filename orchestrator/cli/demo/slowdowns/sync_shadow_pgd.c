static pgd_t shadow_pgd[PTRS_PER_PGD];

/* Brings the copy of the top-level page table up to date. */
static noinline void sync_shadow_pgd(struct mm_struct *mm)
{
	unsigned int i;

	for (i = 0; i < SYNC_SHADOW_PGD_STEPS; i++) {
		unsigned int slot = i % PTRS_PER_PGD;

		WRITE_ONCE(shadow_pgd[slot].pgd, READ_ONCE(mm->pgd[slot].pgd));
	}
}
