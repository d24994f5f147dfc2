#include "diag/facts/facts.h"

#define FACT_NAME(name, help) {#name, false, help},
const struct expr_name fact_names[FACT_COUNT] = {RUN_FACTS(FACT_NAME) CONSTRUCT_FACTS(FACT_NAME)};

struct value facts_lookup(void *facts, int name, struct value argument) {
    (void)argument;
    return ((const struct facts *)facts)->all[name].value;
}

static void general_facts(struct facts *facts) {
    double sampled_s = 0;
    EACH_ROW (facts->profile, samples, sample)
        sampled_s += IN_SCOPE(sample) ? SECONDS(sample->time_ns) : 0;
    double hot_s = set_hot_function(facts, FACT(hot_place),
                                    (struct sample_filter){ANY, ANY, ANY, false}, NULL, 0);
    if (hot_s)
        SET(hot_share, hot_s / sampled_s);
    SET(wall_s, facts->wall_s);
    SET(ranks, facts->ranks);
    SET(threads, facts->threads);
    SET_TEXT(program, base_name(profile_text(facts->profile, facts->run->program)));
    SET(has_log, facts->run->logged_ns > 0);
    SET(peak_memory_bytes, 1024 * (double)facts->run->peak_memory_kib);
}

/* What is off, or could not be told apart, is `other`. */
static void close_layers(struct facts *facts) {
    double whole_s = facts->threads * (facts->scope ? facts->wall_s : SECONDS(facts->run->wall_ns)),
           sum_s = 0;
    for (int layer = 0; layer < LAYER_OTHER; layer++) {
        facts->measured[layer] &= !(facts->run->layers_off & LAYER_BIT(layer));
        facts->core_s[layer] = facts->measured[layer] ? fmax(facts->core_s[layer], 0) : 0;
        sum_s += facts->core_s[layer];
    }
    for (int layer = 0; layer < LAYER_OTHER && sum_s > whole_s; layer++)
        facts->core_s[layer] *= ratio(whole_s, sum_s);
    facts->core_s[LAYER_OTHER] = fmax(whole_s - sum_s, 0);
    SET(useful_share, ratio(facts->core_s[LAYER_USEFUL], facts->threads * facts->wall_s));
    SET(lost_s, facts->wall_s * (1 - GET(useful_share)));
}

void facts_compute(struct facts *facts, const struct profile *profile, int64_t scope) {
    const struct rank_row *totals = READ_ROW(profile, totals, scope);
    *facts = (struct facts){.profile = profile,
                            .scope = scope,
                            .run = READ_ROW(profile, run, 0),
                            .totals = totals,
                            .ranks = fmax((double)totals->ranks, 1),
                            .threads = fmax((double)totals->threads, 1)};
    facts->wall_s = scope ? SECONDS(totals->slots_ns) / facts->threads
                          : SECONDS(READ_ROW(profile, peaks, 0)->wall_ns);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        facts->measured[layer] =
            layer != LAYER_ILP && (layer != LAYER_PLACEMENT || facts->run->scheduled_ranks);
    facts->core_s[LAYER_USEFUL] = SECONDS(totals->useful_ns - totals->off_cpu_ns);
    facts->core_s[LAYER_PLACEMENT] = SECONDS(totals->off_cpu_ns);
    /* Time in the run queue is lost to the thread and to one that waits for it, but only as far as
     * the work needs a CPU at all. */
    double on_cpu_share = ratio(useful_cpu_s(totals), facts->core_s[LAYER_USEFUL]);
    facts->placeable_core_s =
        SECONDS(2 * totals->queued_ns - totals->off_cpu_ns) * fmax(2 * on_cpu_share - 1, 0);
    general_facts(facts);
    team_facts(facts);
    wait_facts(facts);
    transfer_facts(facts);
    placement_facts(facts);
    growth_facts(facts);
    pattern_facts(facts);
    close_layers(facts);
    deadlock_facts(facts);
}

static void set_share(json_t *tree, const char *key, double part, double whole) {
    if (whole > 0)
        json_object_set_new(tree, key, json_amount(fmin(fmax(part / whole, 0), 1)));
}

json_t *facts_efficiency(const struct facts *facts) {
    json_t *tree = json_object();
    const struct rank_row *totals = facts->totals;
    double wall_s = facts->wall_s, useful_s = SECONDS(totals->useful_ns) / facts->threads;
    double average_s = SECONDS(totals->main_outside_ns) / facts->ranks;
    double most_s = SECONDS(READ_ROW(facts->profile, peaks, facts->scope)->main_outside_ns);
    const struct scenario_row *ideal = READ_ROW(facts->profile, scenarios, SCENARIO_IDEAL_NETWORK);
    set_share(tree, "parallel", useful_s, wall_s);
    if (facts->run->mpi) {
        set_share(tree, "mpi_parallel", average_s, wall_s);
        set_share(tree, "mpi_load_balance", average_s, most_s);
        set_share(tree, "mpi_communication", most_s, wall_s);
    }
    if (ideal->covered_ns > 0) {
        /* A region has no replay of its own, so its ideal time is its time less its transfers. */
        double ideal_s =
            facts->scope ? wall_s - GET(transfer_s)
                         : wall_s * ratio((double)ideal->predicted_ns, (double)ideal->covered_ns);
        ideal_s = fmin(fmax(ideal_s, most_s), wall_s);
        set_share(tree, "mpi_serialisation", most_s, ideal_s);
        set_share(tree, "mpi_transfer", ideal_s, wall_s);
    }
    if (facts->run->openmp)
        set_share(tree, "omp_parallel", useful_s, average_s);
    if (FACT(growth_ratio)->value.type)
        set_share(tree, "computation_scaling", 1, GET(growth_ratio));
    return tree;
}
