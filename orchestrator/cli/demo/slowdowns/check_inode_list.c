/* Looks for inodes that have strayed onto another file system's list. */
static noinline void check_inode_list(struct super_block *sb)
{
	struct list_head *link = &sb->s_inodes;
	int i;

	spin_lock(&sb->s_inode_list_lock);
	for (i = 0; i < CHECK_INODE_LIST_STEPS; i++) {
		link = READ_ONCE(link->next);
		if (link != &sb->s_inodes &&
		    list_entry(link, struct inode, i_sb_list)->i_sb != sb)
			pr_warn_once("%s has a stray inode\n", sb->s_id);
	}
	spin_unlock(&sb->s_inode_list_lock);
}
