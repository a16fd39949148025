// The few calls of QEMU's plugin interface that the plugin makes. Distributions ship no header.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct QemuBlock QemuBlock;
typedef struct QemuInstruction QemuInstruction;

typedef struct {
  const char* target;
  int oldest_version;
  int version;
} QemuInfo;

enum { NoRegisters = 0, LoadsAndStores = 3 };

typedef void OnExecute(unsigned cpu, void* data);
typedef void OnAccess(unsigned cpu, uint32_t access, uint64_t address, void* data);

/// From that version on, these two take `data`, and their callbacks get it last. Before, they
/// ignore it, and their callbacks get the plugin's id first.
enum { VersionWithUserData = 7 };
typedef void Callback(void);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, Callback* call, void* data);
void qemu_plugin_register_vcpu_idle_cb(uint64_t plugin, Callback* call, void* data);
void qemu_plugin_register_vcpu_tb_exec_cb(QemuBlock* block, OnExecute* call, int flags, void* data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction* instruction, OnExecute* call,
                                            int flags, void* data);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction* instruction, OnAccess* call, int flags,
                                      int accesses, void* data);
bool qemu_plugin_mem_is_store(uint32_t access);

size_t qemu_plugin_tb_n_insns(const QemuBlock* block);
QemuInstruction* qemu_plugin_tb_get_insn(const QemuBlock* block, size_t index);
size_t qemu_plugin_insn_size(const QemuInstruction* instruction);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction* instruction);
void* qemu_plugin_insn_haddr(const QemuInstruction* instruction);
/// Up to version 2 it returns the bytes, and ignores `copy`. Later it fills that.
const void* qemu_plugin_insn_data(const QemuInstruction* instruction, void* copy, size_t size);
