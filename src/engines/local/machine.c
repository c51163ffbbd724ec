/* Measures this machine, and names its GPUs' types. */
#include "engines/local/machine.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

/* Makes a bank of each stretch of like GPUs. Fails if there are too many. */
static bool sort_into_banks(cluster *site, const nvml *hardware, node *host)
{
    int bank = NONE;
    for (int gpu = 0; gpu < nvml_count(hardware); gpu++) {
        char name[32];
        gpu_type_of_model(nvml_describe(hardware, gpu)->model, name, sizeof name);
        name_id type = name[0] ? names_add(&site->gpu_types, name) : NONE;
        if ((bank == NONE || host->gpu_type[bank] != type) && ++bank == NODE_BANKS)
            return false;
        host->gpu_type[bank] = type;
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

bool machine_add_to(cluster *site, int gpus, const nvml *hardware, error *err)
{
    node host = cluster_blank_node();
    if (!hardware || !sort_into_banks(site, hardware, &host)) {
        host = cluster_blank_node();
        host.capacity.gpus[0] = gpus;
    }
    host.capacity.cpus = usable_cpus();
    host.capacity.memory_mib =
        (int)((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (1024 * 1024));
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    name[strcspn(name, ".")] = '\0';
    return cluster_add_like(site, name, &host, err) ||
           cluster_add_like(site, "localhost", &host, err);
}
