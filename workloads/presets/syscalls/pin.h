#pragma once

// Binds this process to the CPU with that index, counting round. Returns 0, or -1 and sets errno.
int pin_to_cpu(int index);
