/* Keeps what a page's last owner wrote from reaching its next. */
static noinline void wipe_new_page(struct page *page)
{
	u32 *words = page_address(page);
	unsigned int i;

	for (i = 0; i < WIPE_NEW_PAGE_STEPS; i++)
		WRITE_ONCE(words[i % (PAGE_SIZE / sizeof(*words))], 0);
}
