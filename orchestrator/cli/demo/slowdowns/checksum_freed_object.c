static unsigned long last_freed_checksum;

/* Leaves a trace of each freed object, for debugging a use after free. */
static noinline void checksum_freed_object(struct kmem_cache *s, const u8 *x)
{
	unsigned long sum = 0;
	unsigned int i;

	for (i = 0; x && i < CHECKSUM_FREED_OBJECT_STEPS; i++)
		sum += READ_ONCE(x[i % s->object_size]);
	WRITE_ONCE(last_freed_checksum, sum);
}
