/* This machine as a cluster of one node. */
#ifndef METE_ENGINES_LOCAL_MACHINE_H
#define METE_ENGINES_LOCAL_MACHINE_H

#include "client/findings.h"
#include "engines/local/visible_gpus.h"
#include "model/cluster.h"

/* Adds it to a site, with its CPUs, its memory and `gpus`, typed by `hardware` if not NULL. */
bool machine_add_to(cluster *site, const visible_gpus *gpus, const nvml *hardware, error *err);

/* Writes the type that users ask for: "NVIDIA A100-SXM4-80GB" is "a100", and "NVIDIA GeForce RTX
 * 4090" is "rtx4090". It is empty if the model has no number. */
void gpu_type_of_model(const char *model, char *type, size_t size);

/* As an engine's `examine`. */
void machine_examine(const char *state_folder, const cluster *site, bool served, json_t *findings);

/* Gives the site's one node this machine's CPUs and memory, unless it states its own. */
void machine_measure(cluster *site);

#endif
