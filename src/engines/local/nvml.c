/* The few calls of NVML that mete needs. Types and constants follow NVIDIA's nvml.h; a function's
 * numbered name fixes the layout of its structures. */
#include "engines/local/nvml.h"

#include <dlfcn.h>
#include <string.h>

#define LIBRARY_NAME "libnvidia-ml.so.1"

enum { NVML_SUCCESS = 0, NVML_NO_PERMISSION = 4, NVML_INSUFFICIENT_SIZE = 7 };
enum { USUAL_PROCESSES = 64, MOST_PROCESSES = 1 << 16 };

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} pci_info;

typedef struct {
    unsigned gpu, memory;
} utilization_info;

typedef struct {
    unsigned pid;
    unsigned long long used_memory;
    unsigned gpu_instance, compute_instance;
} process_info;

struct nvml {
    void *library;
    bool started;
    ARRAY(nvml_device) devices;

    int (*start)(void);
    int (*shut_down)(void);
    const char *(*explain)(int result);
    int (*get_count)(unsigned *count);
    int (*get_handle)(unsigned index, void **device);
    int (*get_pci)(void *device, pci_info *pci);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_name)(void *device, char *name, unsigned size);
    int (*get_utilization)(void *device, utilization_info *utilization);
    int (*get_processes)(void *device, unsigned *count, process_info *processes);
};

/* ISO C has no cast from dlsym's result to a function, so its bytes are copied into `slot`. */
static bool find(const nvml *self, const char *name, void *slot)
{
    void *symbol = dlsym(self->library, name);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol != NULL;
}

static bool find_functions(nvml *self)
{
    /* Without these there is less to tell, but GPUs can still be handed out. */
    find(self, "nvmlErrorString", &self->explain);
    find(self, "nvmlDeviceGetName", &self->get_name);
    find(self, "nvmlDeviceGetUtilizationRates", &self->get_utilization);
    if (!find(self, "nvmlDeviceGetComputeRunningProcesses_v3", &self->get_processes))
        find(self, "nvmlDeviceGetComputeRunningProcesses_v2", &self->get_processes);
    return find(self, "nvmlInit_v2", &self->start) &&
           find(self, "nvmlShutdown", &self->shut_down) &&
           find(self, "nvmlDeviceGetCount_v2", &self->get_count) &&
           find(self, "nvmlDeviceGetHandleByIndex_v2", &self->get_handle) &&
           find(self, "nvmlDeviceGetPciInfo_v3", &self->get_pci) &&
           find(self, "nvmlDeviceGetUUID", &self->get_uuid);
}

static bool succeeded(const nvml *self, int result, const char *deed, error *err)
{
    return result == NVML_SUCCESS ||
           error_set(err, "NVML cannot %s (error %d: %s)", deed, result,
                     self->explain ? self->explain(result) : "unexplained");
}

static bool add_device(nvml *self, unsigned index, error *err)
{
    nvml_device device = {0};
    int result = self->get_handle(index, &device.handle);
    /* CUDA does not number a GPU that is out of this process's reach either. Any other fault would
     * leave the numbering in doubt. */
    if (result == NVML_NO_PERMISSION)
        return true;
    pci_info pci = {0};
    if (result == NVML_SUCCESS)
        result = self->get_pci(device.handle, &pci);
    if (result == NVML_SUCCESS)
        result = self->get_uuid(device.handle, device.uuid, sizeof device.uuid);
    if (!succeeded(self, result, "identify one of the GPUs", err))
        return false;
    if (self->get_name && self->get_name(device.handle, device.model, sizeof device.model) != 0)
        device.model[0] = '\0';
    device.pci_address = (uint64_t)pci.domain << 16 | pci.bus << 8 | pci.device;
    ARRAY_PUSH(&self->devices, device);
    return true;
}

static int by_pci_address(const void *a, const void *b)
{
    const nvml_device *first = a;
    const nvml_device *second = b;
    return (first->pci_address > second->pci_address) - (first->pci_address < second->pci_address);
}

static bool discover(nvml *self, error *err)
{
    self->library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!self->library)
        return error_set(err, "NVIDIA's driver is not installed (%s)", dlerror());
    if (!find_functions(self))
        return error_set(err, "NVIDIA's driver is too old (%s)", dlerror());
    self->started = succeeded(self, self->start(), "start", err);
    unsigned count = 0;
    if (!self->started || !succeeded(self, self->get_count(&count), "count the GPUs", err))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!add_device(self, i, err))
            return false;
    ARRAY_SORT(&self->devices, by_pci_address);
    return self->devices.count > 0 || error_set(err, "NVML shows no GPU");
}

nvml *nvml_create(error *err)
{
    nvml *self = memory_zeroed(1, sizeof *self);
    if (discover(self, err))
        return self;
    nvml_destroy(self);
    return NULL;
}

void nvml_destroy(nvml *self)
{
    if (!self)
        return;
    if (self->started)
        self->shut_down();
    if (self->library)
        dlclose(self->library);
    ARRAY_FREE(&self->devices);
    free(self);
}

int nvml_count(const nvml *self)
{
    return self->devices.count;
}

const nvml_device *nvml_describe(const nvml *self, int gpu)
{
    return &self->devices.items[gpu];
}

int nvml_utilization(const nvml *self, int gpu)
{
    utilization_info reading = {0};
    bool known = self->get_utilization &&
                 self->get_utilization(self->devices.items[gpu].handle, &reading) == NVML_SUCCESS;
    return known && reading.gpu <= 100 ? (int)reading.gpu : NONE;
}

bool nvml_processes(const nvml *self, int gpu, int_array *pids)
{
    int result = self->get_processes ? NVML_INSUFFICIENT_SIZE : NONE;
    pids->count = 0;
    for (unsigned room = USUAL_PROCESSES;
         result == NVML_INSUFFICIENT_SIZE && room <= MOST_PROCESSES; room *= 4) {
        process_info *found = memory_zeroed(room, sizeof *found);
        unsigned count = room;
        result = self->get_processes(self->devices.items[gpu].handle, &count, found);
        for (unsigned i = 0; result == NVML_SUCCESS && i < count && i < room; i++)
            ARRAY_PUSH(pids, (int)found[i].pid);
        free(found);
    }
    return result == NVML_SUCCESS;
}
