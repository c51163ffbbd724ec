/* Measures this machine, names its GPUs' types, and checks them. */
#include "engines/local/machine.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "engines/local/mig.h"
#include "engines/local/scope.h"

void gpu_type_of_model(const char *model, char *type, size_t size)
{
    const char *digit = strpbrk(model, "0123456789");
    const char *word = digit ? digit : "";
    while (digit && word > model && isalnum((unsigned char)word[-1]))
        word--;
    int length = 0;
    while (isalnum((unsigned char)word[length]))
        length++;
    /* A bare number takes the three letters of its series with it. */
    bool has_series = word == digit && word - model >= 4 && strncmp(word - 3, "TX ", 3) == 0;
    snprintf(type, size, "%.*s%.*s", has_series ? 3 : 0, has_series ? word - 4 : "", length, word);
    for (char *each = type; *each; each++)
        *each = (char)tolower((unsigned char)*each);
}

/* A GPU that has failed does not tell its model, and is taken to be like the nearest that does. */
static const char *model_of(const nvml *hardware, int gpu)
{
    for (int distance = 0; distance < nvml_count(hardware); distance++) {
        const int neighbours[] = {gpu - distance, gpu + distance};
        for (int i = 0; i < COUNT_OF(neighbours); i++)
            if (neighbours[i] >= 0 && neighbours[i] < nvml_count(hardware) &&
                !nvml_describe(hardware, neighbours[i])->failure)
                return nvml_describe(hardware, neighbours[i])->model;
    }
    return "";
}

/* Makes a bank of each stretch of like GPUs. Fails if there are too many. */
static bool sort_into_banks(cluster *site, const visible_gpus *gpus, const nvml *hardware,
                            node *host)
{
    int bank = NONE;
    ARRAY_EACH (gpu, gpus) {
        const nvml_device *device = nvml_describe(hardware, gpu->number);
        char name[32];
        if (device->parent == NONE)
            gpu_type_of_model(model_of(hardware, gpu->number), name, sizeof name);
        else
            snprintf(name, sizeof name, "%s", mig_type(device));
        name_id type = name[0] ? names_add(&site->gpu_types, name) : NONE;
        if ((bank == NONE || host->gpu_type[bank] != type) && ++bank == NODE_BANKS)
            return false;
        host->gpu_type[bank] = type;
        host->gpu_weight[bank] = device->parent == NONE ? FULL_WEIGHT : mig_weight(device);
        host->capacity.gpus[bank]++;
    }
    return true;
}

static int usable_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

bool machine_add_to(cluster *site, const visible_gpus *gpus, const nvml *hardware, error *err)
{
    node host = cluster_blank_node();
    if (!hardware || !sort_into_banks(site, gpus, hardware, &host)) {
        host = cluster_blank_node();
        host.capacity.gpus[0] = gpus->count;
    }
    return cluster_add_like(site, this_host().text, &host, err) ||
           cluster_add_like(site, "localhost", &host, err);
}

void machine_measure(cluster *site)
{
    resources *capacity = &site->nodes.items[0].capacity;
    if (capacity->cpus == 0)
        capacity->cpus = usable_cpus();
    if (capacity->memory_mib == 0)
        capacity->memory_mib =
            (int)((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (1024 * 1024));
    site->states_cpus = true;
}

static void check_each_gpu(const nvml *hardware, json_t *findings)
{
    gpu_processes processes = {0};
    for (int gpu = 0; gpu < nvml_count(hardware); gpu++) {
        nvml_reading reading = nvml_read(hardware, gpu, &processes);
        if (!reading.fault[0] || nvml_describe(hardware, gpu)->instances > 0)
            continue;
        findings_add(findings, FINDING_WARNING, "gpus", "no job can use device %d: %s", gpu,
                     reading.fault);
        findings_fix(findings, "`nvidia-smi -i %d` says more; the others serve meanwhile", gpu);
    }
    ARRAY_FREE(&processes);
}

void machine_examine(const char *state_folder, const cluster *site, bool served, json_t *findings)
{
    (void)state_folder;
    error err;
    nvml *hardware = nvml_create(&err);
    if (hardware) {
        const char *model = nvml_describe(hardware, 0)->model;
        findings_add(findings, FINDING_OK, "gpus", "NVIDIA's driver shows %d%s%s",
                     nvml_count(hardware), *model ? "; the first is a " : "", model);
        check_each_gpu(hardware, findings);
    } else if ((served || (site && site->nodes.count > 0)) && !nvml_is_installed()) {
        findings_add(findings, FINDING_OK, "gpus", "they are declared, and not watched, since %s",
                     err.message);
    } else {
        findings_add(findings, FINDING_WARNING, "gpus", "none can be found or watched: %s",
                     err.message);
        findings_fix(findings, "make `nvidia-smi` work%s",
                     served ? "" : ", or declare them with `mete serve --gpus N`");
    }
    nvml_destroy(hardware);
    if (scopes_are_available(&err))
        findings_add(findings, FINDING_OK, "limits", "jobs get scopes of systemd");
    else
        findings_add(findings, FINDING_OK, "limits",
                     "memory is watched, and any job can open any GPU, since %s", err.message);
}
