/* Stands in for NVIDIA's libnvidia-ml.so.1. At each call it reads the machine from the file that
 * NVML_STAND_IN names, one GPU a line, in NVML's own order:
 *
 *     BUS MODEL UTILIZATION PID...
 *
 * The UUID is "GPU-" and the bus. A utilization below 0 is "not supported". With no file, the
 * driver is not loaded. The layouts are written out afresh, so as not to share a slip with mete. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { SUCCESS = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, NOT_LOADED = 9, GPU_IS_LOST = 15 };
enum { PCI_SIZE = 68, PCI_BUS_OFFSET = 20, PROCESS_SIZE = 24, MOST_PIDS = 256 };

typedef struct {
    unsigned bus;
    char model[64];
    int utilization;
    unsigned pids[MOST_PIDS], pid_count;
} gpu;

static FILE *open_machine(void)
{
    const char *path = getenv("NVML_STAND_IN");
    return path ? fopen(path, "re") : NULL;
}

/* A handle is the GPU's line number. */
static int read_gpu(const void *handle, gpu *found)
{
    FILE *file = open_machine();
    if (!file)
        return GPU_IS_LOST;
    char line[4096];
    uintptr_t number = 0;
    while (number < (uintptr_t)handle && fgets(line, sizeof line, file))
        number++;
    (void)fclose(file);
    if (number == 0 || number < (uintptr_t)handle)
        return GPU_IS_LOST;
    char *rest;
    *found = (gpu){.bus = (unsigned)strtoul(strtok_r(line, " \n", &rest), NULL, 10)};
    snprintf(found->model, sizeof found->model, "NVIDIA %s", strtok_r(NULL, " \n", &rest));
    found->utilization = (int)strtol(strtok_r(NULL, " \n", &rest), NULL, 10);
    for (char *word; found->pid_count < MOST_PIDS && (word = strtok_r(NULL, " \n", &rest));)
        found->pids[found->pid_count++] = (unsigned)strtoul(word, NULL, 10);
    return SUCCESS;
}

int nvmlInit_v2(void)
{
    FILE *file = open_machine();
    return file && fclose(file) == 0 ? SUCCESS : NOT_LOADED;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle)
{
    *handle = (void *)((uintptr_t)index + 1);
    gpu found;
    return read_gpu(*handle, &found);
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    void *handle;
    for (*count = 0; nvmlDeviceGetHandleByIndex_v2(*count, &handle) == SUCCESS;)
        ++*count;
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(void *handle, char *pci)
{
    gpu found = {0};
    int result = read_gpu(handle, &found);
    memset(pci, 0, PCI_SIZE);
    memcpy(pci + PCI_BUS_OFFSET, &found.bus, sizeof found.bus);
    return result;
}

int nvmlDeviceGetUUID(void *handle, char *uuid, unsigned size)
{
    gpu found = {0};
    int result = read_gpu(handle, &found);
    snprintf(uuid, size, "GPU-%u", found.bus);
    return result;
}

int nvmlDeviceGetName(void *handle, char *name, unsigned size)
{
    gpu found = {0};
    int result = read_gpu(handle, &found);
    snprintf(name, size, "%s", found.model);
    return result;
}

int nvmlDeviceGetUtilizationRates(void *handle, unsigned rates[2])
{
    gpu found = {0};
    int result = read_gpu(handle, &found);
    if (result != SUCCESS || found.utilization < 0)
        return result ? result : NOT_SUPPORTED;
    rates[0] = (unsigned)found.utilization;
    rates[1] = 1;
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *handle, unsigned *count, char *processes)
{
    gpu found = {0};
    int result = read_gpu(handle, &found);
    unsigned room = *count;
    *count = found.pid_count;
    if (found.pid_count > room)
        return INSUFFICIENT_SIZE;
    for (size_t i = 0; i < found.pid_count; i++) {
        memset(processes + i * PROCESS_SIZE, 0xff, PROCESS_SIZE);
        memcpy(processes + i * PROCESS_SIZE, &found.pids[i], sizeof found.pids[i]);
    }
    return result;
}
