/* The readers of what Slurm's commands print. The samples follow Slurm 22.05 and 24.11. */
#include <stdio.h>
#include <string.h>

#include "engines/slurm/control/dependents.h"
#include "engines/slurm/control/orders.h"
#include "engines/slurm/listings/dependency.h"
#include "engines/slurm/listings/records.h"
#include "engines/slurm/translate/comment.h"
#include "engines/slurm/translate/site.h"
#include "support/check.h"
#include "support/cluster_text.h"

#define NOW (1800000000 * SECOND)

/* One row, with its fields given as "Column=value" and the rest as for a small waiting job. */
static const slurm_queue_format queue_format = {"|baaaaaaaaa", 2205};

typedef struct {
    text listing;
    slurm_rows rows;
    name_table strings;
    const slurm_details *details;
    slurm_setup setup;
} sample;

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *value_of(const char *column, size_t length, const char *const *fields)
{
    for (; *fields; fields++)
        if (strncmp(*fields, column, length) == 0 && (*fields)[length] == '=')
            return *fields + length + 1;
    return NULL;
}

static void print_row(text *listing, const char *const *fields)
{
    const char *const *usual =
        FIELDS("JobID=7", "State=PENDING", "Partition=gpu", "NumNodes=1", "MaxNodes=1", "NumCPUs=1",
               "NumTasks=1", "BatchFlag=1", "Requeue=1", "Reason=JobHeldUser",
               "admin_comment=mete:waiting");
    text format = {0};
    slurm_queue_request(queue_format, &format);
    for (const char *at = strchr(format.characters, '='); at; at = strchr(at, ',')) {
        size_t length = strcspn(++at, ":");
        const char *value = value_of(at, length, fields);
        value = value ? value : value_of(at, length, usual);
        text_printf(listing, "%s%s", value ? value : "N/A", queue_format.separator);
    }
    text_append_char(listing, '\n');
    text_free(&format);
}

static const slurm_row *read_row(sample *self, const char *const *fields)
{
    text_clear(&self->listing);
    self->rows.count = 0;
    print_row(&self->listing, fields);
    error err;
    assert_true(slurm_queue_parse(self->listing.characters, queue_format, &self->rows,
                                  &self->strings, &err));
    assert_int_equal(self->rows.count, 1);
    return self->rows.items;
}

static slurm_reading read_terms(sample *self, const char *const *fields)
{
    if (self->setup.managed.count == 0)
        ARRAY_PUSH(&self->setup.managed, (slurm_partition){"gpu", true, 4, 32, 8, 8});
    self->setup.counts_memory = true;
    return slurm_terms_read(read_row(self, fields), self->details, &self->setup, &self->strings);
}

static void free_sample(sample *self)
{
    text_free(&self->listing);
    ARRAY_FREE(&self->rows);
    ARRAY_FREE(&self->setup.managed);
    names_free(&self->strings);
}

TEST(a_users_text_stays_in_its_field)
{
    sample self = {0};
    text name = {0};
    text_printf(&name, "Name=a|\n8%s\n|", "|caaaaaaaaa");
    const slurm_row *row =
        read_row(&self, FIELDS(name.characters, "Comment=\"x\"\n", "TimeLimit=1-02:00:00"));
    assert_string_equal(row->name, name.characters + strlen("Name="));
    assert_string_equal(row->comment, "\"x\"\n");
    assert_int_equal(row->time_limit, 26 * HOUR);
    text_free(&name);
    free_sample(&self);
}

TEST(a_listing_that_is_cut_short_is_refused)
{
    sample self = {0};
    print_row(&self.listing, FIELDS("JobID=1"));
    for (size_t length = 1; length < self.listing.length; length++) {
        char *part = memory_copy_text(self.listing.characters, length);
        assert_false(slurm_queue_parse(part, queue_format, &self.rows, &self.strings, &(error){0}));
        free(part);
    }
    free_sample(&self);
}

static void assert_needs(const char *const *fields, const char *expected)
{
    sample self = {0};
    job_spec needs = read_terms(&self, fields).terms;
    char found[200];
    snprintf(found, sizeof found, "%s:%d-%d c%d m%d n%d", needs.constraints.gpu_types, needs.gpus,
             needs.most_gpus, needs.cpus, (int)needs.memory_mib, needs.nodes);
    assert_string_equal(found, expected);
    free_sample(&self);
}

TEST(each_way_of_asking_for_gpus_cpus_and_memory)
{
    assert_needs(FIELDS("tres-per-node=gres:gpu"), ":1-1 c1 m0 n1");
    assert_needs(FIELDS("tres-per-node=gres/gpu:a100:2", "NumNodes=2", "NumCPUs=2", "MinMemory=1G",
                        "tres-alloc=cpu=2,mem=2G,node=2"),
                 "a100:4-4 c2 m2048 n2");
    assert_needs(FIELDS("tres-per-job=gres:gpu:6", "NumNodes=2", "tres-alloc=cpu=1,mem=1G,node=1"),
                 ":6-6 c1 m2048 n0");
    assert_needs(FIELDS("tres-per-task=cpu=2,gres/gpu=1", "NumTasks=3", "NumCPUs=6",
                        "MinMemory=100M", "tres-alloc=cpu=6,mem=600M,node=1"),
                 ":3-3 c6 m600 n1");
    assert_needs(FIELDS("tres-per-node=gres:gpu:1g.10gb:2", "cpus-per-tres=gres:gpu:3",
                        "mem-per-tres=gres:gpu:200"),
                 "1g.10gb:2-2 c6 m400 n1");
    assert_needs(FIELDS("tres-per-node=gres:gpu:1", "OverSubscribe=NO"), ":4-4 c32 m0 n1");
    assert_needs(FIELDS("tres-per-node=gres:gpu:1", "OverSubscribe=USER"), ":4-4 c32 m0 n1");
    assert_needs(FIELDS("tres-per-task=gres:gpu:3", "NumTasks=4", "NumCPUs=4"), ":12-12 c4 m0 n4");
    assert_needs(FIELDS("tres-per-node=gres:gpu:4", "MaxNodes=3", "Comment=mete: elastic"),
                 ":4-12 c1 m0 n0");
    assert_needs(FIELDS("tres-per-node=gres:gpu:2147483647", "NumNodes=9"),
                 ":2147483647-2147483647 c9 m0 n9");
}

TEST(a_range_of_nodes_is_read_from_its_bottom_though_slurm_shows_its_top)
{
    sample self = {.details = &(slurm_details){.excluded = "", .has_max_nodes = true}};
    slurm_reading found =
        read_terms(&self, FIELDS("NumNodes=4", "MaxNodes=4", "tres-alloc=node=2"));
    assert_int_equal(found.min_nodes, 2);
    assert_int_equal(found.max_nodes, 4);
    free_sample(&self);
}

TEST(each_release_is_asked_in_its_own_way_what_a_job_shares)
{
    slurm_queue_format newer = queue_format;
    newer.release = 2605;
    text variable = {0};
    slurm_request request = slurm_queue_request(newer, &variable);
    assert_contains(request.variable, ",Exclusive:");
    assert_string_equal(request.arguments[3], "--local");
    sample self = {0};
    print_row(&self.listing, FIELDS("OverSubscribe=NO"));
    print_row(&self.listing, FIELDS("JobID=8", "OverSubscribe=NODE"));
    print_row(&self.listing, FIELDS("JobID=9", "OverSubscribe=TOPO"));
    assert_true(
        slurm_queue_parse(self.listing.characters, newer, &self.rows, &self.strings, &(error){0}));
    assert_int_equal(self.rows.items[0].exclusivity, SLURM_SHARES);
    assert_int_equal(self.rows.items[1].exclusivity, SLURM_OWNS_NODES);
    assert_int_equal(self.rows.items[2].exclusivity, SLURM_OWNS_BLOCKS);
    text_free(&variable);
    free_sample(&self);
}

TEST(options_that_share_a_line_of_the_details_are_all_read)
{
    slurm_details found = {0};
    slurm_details_parse((char[]){"JobId=7 JobName=a\n   NumNodes=4-4 ReqB:S:C:T=0:0:16:2\n"
                                 "   MinCPUsNode=3 MinTmpDiskNode=2G\n   Command=x\n"
                                 "   SegmentSize=2 SpreadSegments=Yes ConsolidateSegments=Yes\n"
                                 "   SpreadJob=Yes ExpeditedRequeue=Yes\n"},
                        "a", &found);
    assert_true(found.segment == 2 && found.spread && found.consolidate && found.expedited);
    assert_true(found.layout.cores == 16 && found.layout.disk_mib == 2048 &&
                found.cpus_per_node == 3);
    slurm_details_free(&found);
}

TEST(a_pinned_job_is_read_as_its_owner_submitted_it)
{
    sample self = {0};
    slurm_reading found =
        read_terms(&self, FIELDS("tres-per-node=gres:gpu:4", "NumNodes=3", "ReqNodes=n[1-3]",
                                 "admin_comment=mete:pinned;NumNodes=1-4;ReqNodeList=n9"));
    assert_string_equal(found.terms.only_nodes, "n9");
    assert_int_equal(found.terms.gpus, 4);
    assert_int_equal(found.max_nodes, 4);
    free_sample(&self);
}

TEST(what_cannot_be_modelled_says_why)
{
    sample self = {0};
    assert_null(read_terms(&self, FIELDS("Feature=a&(b|c)", "ReqNodes=n1")).unmodelled);
    assert_contains(read_terms(&self, FIELDS("HetJobID=4")).unmodelled, "heterogeneous");
    assert_contains(read_terms(&self, FIELDS("Partition=gpu,cpu")).unmodelled, "no GPUs");
    assert_false(read_terms(&self, FIELDS("Contiguous=1", "Licenses=a:2")).approximate);
    assert_true(read_terms(&self, FIELDS("Contiguous=1", "NumNodes=2")).approximate);
    assert_true(read_terms(&self, FIELDS("ReqNodes=n1", "NumNodes=2")).approximate);
    assert_true(read_terms(&self, FIELDS("tres-per-node=gres:gpu:1,gres:gpumem:2")).approximate);
    assert_contains(read_terms(&self, FIELDS("Comment=mete: elastic")).fault, "--gpus-per-node");
    assert_null(read_terms(&self, FIELDS("Partition=gpu2,cpu")).partition);
    free_sample(&self);
}

#define UNMARKED "update JobId=7 AdminComment=\n"
#define RELEASED "StartTime=now AdminComment=mete:waiting\nrelease 7\n" UNMARKED

static void assert_hand_back(const char *const *fields, const char *expected)
{
    sample self = {0};
    text script = {0};
    slurm_order_hand_back(read_row(&self, fields), NOW, &script);
    assert_string_equal(text_string(&script), expected);
    text_free(&script);
    free_sample(&self);
}

TEST(a_hand_back_lifts_only_metes_holds)
{
    assert_hand_back(FIELDS("ArrayJobID=7", "ArrayTaskID=9"),
                     "release 7_9\nupdate JobId=7_9 AdminComment=\n");
    assert_hand_back(FIELDS("Reason=JobHeldAdmin"), "update JobId=7 AdminComment=\n");
    assert_hand_back(FIELDS("admin_comment=ask the operators"), "");
    assert_hand_back(FIELDS("EligibleTime=2100000000"),
                     "update JobId=7 StartTime=now AdminComment=\n");
    assert_hand_back(
        FIELDS("EligibleTime=2100000000", "admin_comment=mete: x;StartTime=uts1900000000"),
        "update JobId=7 StartTime=uts1900000000 AdminComment=\n");
    assert_hand_back(FIELDS("EligibleTime=2100000000", "PriorityLong=9"), "uhold 7\n");
    assert_hand_back(FIELDS("SubmitTime=1799999990", "EligibleTime=1800000050", "PriorityLong=9"),
                     "update JobId=7 StartTime=now AdminComment=mete:waiting\n" UNMARKED);
    assert_hand_back(FIELDS("admin_comment=mete:pinned;NumNodes=1-2;ReqNodeList="),
                     "update JobId=7 NumNodes=1-2 ReqNodeList= " RELEASED);
    assert_hand_back(FIELDS("admin_comment=mete:pinned;ReqNodeList=n1\nshutdown"),
                     "update JobId=7 " RELEASED);
    assert_hand_back(FIELDS("admin_comment=mete:requeue", "State=COMPLETED"), "requeuehold 7\n");
    assert_hand_back(FIELDS("admin_comment=mete:requeue", "State=CANCELLED"), "");
}

TEST(a_hand_back_requeues_a_stopping_job_only_after_its_grace_period)
{
    const char *running = "State=RUNNING";
    assert_hand_back(FIELDS(running, "admin_comment=mete:requeue;GraceEnds=1800000001"), "");
    assert_hand_back(FIELDS(running, "admin_comment=mete:requeue, why;GraceEnds=1800000000"),
                     "requeuehold 7\n");
    assert_hand_back(FIELDS(running, "admin_comment=mete:requeue"), "");
    assert_hand_back(FIELDS("admin_comment=mete:requeue;GraceEnds=1800000000;ReqNodeList="),
                     "update JobId=7 ReqNodeList= " RELEASED);
}

TEST(a_failed_dependency_does_not_make_metes_hold_an_administrators)
{
    const char *held = "Reason=JobHeldAdmin";
    const char *failed = "Dependency=afterok:1(failed),afterok:2(unfulfilled)";
    assert_hand_back(FIELDS(held, failed), "release 7\n" UNMARKED);
    assert_hand_back(FIELDS(held, "admin_comment=" SLURM_MARK_NEVER_MET), "release 7\n" UNMARKED);
    assert_hand_back(FIELDS(held, failed, "admin_comment=" SLURM_MARK_ADMIN_HELD), UNMARKED);
    assert_hand_back(FIELDS(held, "Dependency=afterok:1(failed)?afterok:2(unfulfilled)"), UNMARKED);
}

TEST(a_new_mark_keeps_the_count_of_tasks)
{
    assert_hand_back(FIELDS("NumTasks=4", "admin_comment=mete:pinned;Tasks=4;ExcNodeList="),
                     "update JobId=7 ExcNodeList= StartTime=now AdminComment=mete:waiting;Tasks=4\n"
                     "release 7\n" UNMARKED);
}

TEST(the_tasks_of_one_record_are_named_together_and_others_apart)
{
    sample self = {0};
    const char *const tasks[] = {"ArrayTaskID=0", "ArrayTaskID=2", "ArrayTaskID=4", "ArrayTaskID=5",
                                 "ArrayTaskID=6"};
    for (int i = 0; i < COUNT_OF(tasks); i++)
        print_row(&self.listing, FIELDS("ArrayJobID=7", tasks[i]));
    print_row(&self.listing, FIELDS("JobID=8", "ArrayJobID=7", "ArrayTaskID=1"));
    assert_true(slurm_queue_parse(self.listing.characters, queue_format, &self.rows, &self.strings,
                                  &(error){0}));
    text names = {0};
    ARRAY_EACH (row, &self.rows)
        slurm_order(&names, "", row, " ");
    assert_string_equal(names.characters, "7_[0,2,4-6] 7_1 ");
    text_free(&names);
    free_sample(&self);
}

TEST(a_hand_back_leaves_the_holds_that_slurm_made_after_a_fault)
{
    const char *const signs[] = {"Reason=launch failed requeued held",
                                 "Reason=launch failure limit exceeded requeued held",
                                 "Reason=user env retrieval failed requeued held",
                                 "Reason=JobHoldMaxRequeue",
                                 "State=SPECIAL_EXIT",
                                 "State=RESV_DEL_HOLD"};
    for (int i = 0; i < COUNT_OF(signs); i++)
        assert_hand_back(FIELDS(signs[i], "admin_comment=mete:pinned;ReqNodeList="),
                         "update JobId=7 ReqNodeList= AdminComment=mete:waiting\n" UNMARKED);
}

TEST(a_hand_back_does_not_restart_a_job_in_the_second_of_its_requeue)
{
    assert_hand_back(FIELDS("RestartCnt=1", "SubmitTime=1800000000", "admin_comment=mete:pinned"),
                     "");
    assert_hand_back(FIELDS("RestartCnt=1", "SubmitTime=1799999998", "admin_comment=mete:pinned"),
                     "update JobId=7 " RELEASED);
}

TEST(a_scrontab_job_is_known_by_its_details_and_not_by_its_comment)
{
    sample self = {0};
    slurm_details real = {0};
    slurm_details feigned = {0};
    slurm_details_parse((char[]){"JobId=7 JobName=a\n   RunTime=00:00:00 TimeMin=00:10:00\n"
                                 "   StartTime=Unknown EndTime=Unknown Deadline=1800000000\n"
                                 "   CronJob=Yes CrontabSpec=\"@daily\"\n   Command=x\n"},
                        "a", &real);
    slurm_details_parse((char[]){"JobId=7 JobName=a\n Command=x\n Comment=\nCronJob=Yes\n"}, "a",
                        &feigned);
    const slurm_row *row = read_row(&self, FIELDS("Name=a", "tres-per-node=gres:gpu"));
    assert_contains(slurm_terms_read(row, &real, &self.setup, &self.strings).unmodelled,
                    "scrontab");
    assert_null(slurm_terms_read(row, &feigned, &self.setup, &self.strings).unmodelled);
    assert_int_equal(real.min_time, 10 * MINUTE);
    assert_int_equal(real.deadline, NOW);
    slurm_details_free(&real);
    slurm_details_free(&feigned);
    free_sample(&self);
}

TEST(the_contract_is_found_among_other_words)
{
    job_spec terms;
    name_table strings = {0};
    error err;
    assert_true(
        slurm_comment_parse("run 4, mete: min_runtime=2h,resumable signal=USR1 segment=4; mine",
                            &terms, &strings, &err));
    assert_int_equal(terms.min_runtime, 2 * HOUR);
    assert_int_equal(terms.resumable, TRISTATE_YES);
    assert_int_equal(terms.rules.segment, 4);
    assert_true(slurm_comment_parse("comete: anything", &terms, &strings, &err));
    assert_true(terms.min_runtime == UNSTATED);
    assert_false(slurm_comment_parse("mete: resumeable", &terms, &strings, &err));
    assert_contains(err.message, "write \"resumable\"");
    assert_false(slurm_comment_parse("mete: priority=11", &terms, &strings, &err));
    assert_contains(err.message, "priority: ");
    assert_false(slurm_comment_parse("mete: grace = 5", &terms, &strings, &err));
    assert_contains(err.message, "no value");
    names_free(&strings);
}

TEST(dependencies_in_each_form)
{
    const char *at = "afterok:12_*(unfulfilled),after:3_4+10(failed),singleton(unfulfilled),"
                     "afterburstbuffer:5,afterok:1:2";
    text found = {0};
    for (slurm_condition each; slurm_dependency_next(&at, &each);)
        text_printf(&found, "%d:%d_%d+%d%s ", each.kind, (int)each.job, each.index, each.minutes,
                    each.failed ? "!" : "");
    assert_string_equal(found.characters, "2:12_-1+0 0:3_4+10! 5:0_-1+0 6:5_-1+0 6:1_-1+0 ");
    text_free(&found);
}

/* Task 3 of array 12, which has the id 15, may be stopping. */
static void assert_dependency(const char *field, bool stopping, const char *expected)
{
    sample victim = {0};
    sample self = {0};
    slurm_victims victims = {0};
    if (stopping)
        ARRAY_PUSH(&victims,
                   read_row(&victim, FIELDS("JobID=15", "ArrayJobID=12", "ArrayTaskID=3")));
    text script = {0};
    slurm_order_dependency(read_row(&self, FIELDS(field)), &victims, &script);
    assert_string_equal(script.length ? strrchr(script.characters, '=') + 1 : "", expected);
    text_free(&script);
    ARRAY_FREE(&victims);
    free_sample(&self);
    free_sample(&victim);
}

TEST(conditions_on_a_job_are_suspended_while_it_stops)
{
    assert_dependency("Dependency=afterok:12_*(unfulfilled),afterany:12_4(unfulfilled)", true,
                      "after:12+10000002,afterany:12_4\n");
    assert_dependency("Dependency=afterok:9(failed)?afternotok:12_3(unfulfilled)?singleton", true,
                      "after:12_3+10000003?after:12_3+10000005\n");
    assert_dependency("Dependency=afterok:9(failed),afterok:15(unfulfilled)", true, "");
    assert_dependency("Dependency=after:15+5(unfulfilled),after:15+10000001(unfulfilled)", true,
                      "");
    assert_dependency(
        "Dependency=after:12_*+10000004(unfulfilled),after:12_3+10000005(unfulfilled)", false,
        "aftercorr:12,singleton\n");
}

TEST(ranges_are_bounded)
{
    int_array numbers = {0};
    assert_true(slurm_read_ranges("0-4:2,9%3", 4, &numbers));
    assert_memory_equal(numbers.items, ((int[]){0, 2, 4, 9}), 4 * sizeof(int));
    assert_false(slurm_read_ranges("0-2147483647", 100, &numbers));
    assert_false(slurm_read_ranges("1-5:0", 100, &numbers));
    ARRAY_FREE(&numbers);
}

static cluster *read_site(const char *topology_listing, slurm_nodes *nodes, char *listing)
{
    slurm_setup setup = {.counts_memory = true};
    cluster *site = cluster_from_text(
        "nodes: [{names: old, gpus: 1, type: a100}]\ngpu_weights: {a100: 0.5}", NULL);
    error err;
    assert_true(slurm_nodes_parse(listing, &(slurm_layouts){0}, nodes, &err));
    assert_false(slurm_site_choose(nodes, "cpu,gup", &setup, &err));
    assert_contains(err.message, "no partition \"gup\"");
    setup.managed.count = 0;
    assert_true(slurm_site_choose(nodes, NULL, &setup, &err));
    assert_true(slurm_site_fill(site, nodes, &setup, topology_listing, &err));
    ARRAY_FREE(&setup.managed);
    return site;
}

#define NODES                                                                                      \
    "c1|cpu|up|idle|4|100|(null)|(null)|1|none\n"                                                  \
    "n1|gpu|up|mixed+drain|8|800|gpu:a100:2(S:0),gpu:t4:2|ib|1|evict: a|b\nsecond line\n"          \
    "n2|gpu|up|idle+powered_down|8|800|gpu:a100:4|(null)|900|none\n"                               \
    "n3|gpu|up|down+not_responding|8|800|gpu:a100:4|(null)|4294967280|gone\n"

TEST(the_site_is_slurms_managed_hardware)
{
    char listing[] = NODES;
    slurm_nodes nodes = {0};
    cluster *site = read_site("BlockName=b1 BlockIndex=0 Nodes=n[1-2] BlockSize=2\n"
                              "BlockName=b2 BlockIndex=1 Nodes=n3,c1 BlockSize=2\n"
                              "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[1-3],c1 BlockSize=4\n",
                              &nodes, listing);
    assert_cluster_is(
        site, "n1 a100:2 t4:2 c8 m800 +ib; n2 a100:4 c8 m800; n3 a100:4 c8 m800; gpu=n1,n2,n3");
    assert_int_equal(site->nodes.items[1].gpu_weight[0], FULL_WEIGHT / 2);
    assert_int_equal(site->nodes.items[1].weight, 900);
    assert_int_equal(site->nodes.items[2].weight, INT_MAX);
    assert_int_equal(topology_block_of(&site->topology, 2), 1);
    assert_int_equal(site->topology.sizes.count, 2);
    assert_int_equal(nodes.items[1].state, NODE_EVICTING);
    assert_int_equal(nodes.items[2].state, NODE_UP);
    assert_int_equal(nodes.items[3].state, NODE_DOWN);
    cluster_destroy(site);
    ARRAY_FREE(&nodes);
}

TEST(the_topologies_of_several_partitions_become_one)
{
    char listing[] = NODES;
    slurm_nodes nodes = {0};
    cluster *site =
        read_site("SwitchName=s Nodes=n[1-3]\n" SLURM_NEXT_TOPOLOGY
                  "BlockName=b1 Nodes=n[1-2] BlockSize=2\n" SLURM_NEXT_TOPOLOGY
                  "BlockName=b0 Nodes=n2 BlockSize=1\nBlockName=b1 Nodes=n3 BlockSize=1\n",
                  &nodes, listing);
    assert_int_equal(site->topology.kind, TOPOLOGY_BLOCK);
    assert_int_equal(topology_block_of(&site->topology, 1), 0);
    assert_int_equal(topology_block_of(&site->topology, 2), 1);
    assert_int_equal(site->topology.sizes.items[0], 1);
    cluster_destroy(site);
    ARRAY_FREE(&nodes);
}

static void assert_located(const char *payer, const char *expected)
{
    char listing[] = NODES;
    slurm_nodes nodes = {0};
    cluster *site = read_site("", &nodes, listing);
    sample self = {0};
    slurm_reading job =
        read_terms(&self, FIELDS("NodeList=n[1-2]", "NumCPUs=4", "tres-per-job=gres:gpu:4"));
    text record = {0};
    text_printf(&record,
                "JobId=7 JobName=a\n Nodes=n1 CPU_IDs=0\n   Account=%s\n"
                "     Nodes=n1 CPU_IDs=0-1,4 Mem=300 "
                "GRES=gpu:a100:1(IDX:1),gpu:t4:2(IDX:2,3),nic:1(IDX:0)\n"
                "     Nodes=n2 CPU_IDs=0 Mem=100 GRES=gpu:a100:1(IDX:3)\n   Command=x\n Nodes=n2\n",
                payer);
    slurm_details details = {0};
    slurm_details_parse(record.characters, "a\n Nodes=n1 CPU_IDs=0", &details);
    placement where = {0};
    gpu_spans gpus = {0};
    slurm_site_locate(site, self.rows.items, &details, &job.terms, &where, &gpus);
    text_clear(&record);
    ARRAY_EACH (part, &where)
        text_printf(&record, "%d+%d c%d; ", part->amount.gpus[0], part->amount.gpus[1],
                    part->amount.cpus);
    assert_string_equal(record.characters, expected);
    ARRAY_FREE(&where);
    ARRAY_FREE(&gpus);
    ARRAY_FREE(&nodes);
    slurm_details_free(&details);
    text_free(&record);
    free_sample(&self);
    cluster_destroy(site);
}

TEST(allotments_that_an_owner_has_added_to_are_not_believed)
{
    assert_located("lab", "1+2 c3; 1+0 c1; ");
    assert_located("lab\n Nodes=n2 CPU_IDs=0-7", "2+0 c2; 2+0 c2; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_text_stays_in_its_field),
        cmocka_unit_test(a_listing_that_is_cut_short_is_refused),
        cmocka_unit_test(each_way_of_asking_for_gpus_cpus_and_memory),
        cmocka_unit_test(a_pinned_job_is_read_as_its_owner_submitted_it),
        cmocka_unit_test(what_cannot_be_modelled_says_why),
        cmocka_unit_test(a_hand_back_lifts_only_metes_holds),
        cmocka_unit_test(a_hand_back_requeues_a_stopping_job_only_after_its_grace_period),
        cmocka_unit_test(a_failed_dependency_does_not_make_metes_hold_an_administrators),
        cmocka_unit_test(a_new_mark_keeps_the_count_of_tasks),
        cmocka_unit_test(the_tasks_of_one_record_are_named_together_and_others_apart),
        cmocka_unit_test(a_hand_back_leaves_the_holds_that_slurm_made_after_a_fault),
        cmocka_unit_test(a_hand_back_does_not_restart_a_job_in_the_second_of_its_requeue),
        cmocka_unit_test(a_scrontab_job_is_known_by_its_details_and_not_by_its_comment),
        cmocka_unit_test(the_contract_is_found_among_other_words),
        cmocka_unit_test(dependencies_in_each_form),
        cmocka_unit_test(conditions_on_a_job_are_suspended_while_it_stops),
        cmocka_unit_test(ranges_are_bounded),
        cmocka_unit_test(a_range_of_nodes_is_read_from_its_bottom_though_slurm_shows_its_top),
        cmocka_unit_test(each_release_is_asked_in_its_own_way_what_a_job_shares),
        cmocka_unit_test(options_that_share_a_line_of_the_details_are_all_read),
        cmocka_unit_test(the_topologies_of_several_partitions_become_one),
        cmocka_unit_test(the_site_is_slurms_managed_hardware),
        cmocka_unit_test(allotments_that_an_owner_has_added_to_are_not_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
