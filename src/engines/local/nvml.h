/* NVIDIA's management library, loaded where it is installed; mete is built without it. */
#ifndef METE_ENGINES_LOCAL_NVML_H
#define METE_ENGINES_LOCAL_NVML_H

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

typedef struct nvml nvml;

typedef struct {
    void *handle;
    uint64_t pci_address; /* domain, bus and device, in an order that sorts */
    char uuid[96], model[96];
} nvml_device;

/* Fails, with the cause alone, unless the library works and shows at least one GPU. */
nvml *nvml_create(error *err);
void nvml_destroy(nvml *self);

/* GPUs are numbered in PCI order, as CUDA numbers them under CUDA_DEVICE_ORDER=PCI_BUS_ID. */
int nvml_count(const nvml *self);
const nvml_device *nvml_describe(const nvml *self, int gpu);

/* The percentage of the last second or less in which a kernel ran, or NONE for no reading. */
int nvml_utilization(const nvml *self, int gpu);

/* Replaces `pids` with the processes that have a compute context on the GPU. */
bool nvml_processes(const nvml *self, int gpu, int_array *pids);

#endif
