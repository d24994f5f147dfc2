/* Symmetric exchanges between neighbours, and AMR, where their load and traffic drift. */
#include "diag/facts/graph.h"

enum { PERIODS = 8 };

struct period {
    double work_s, bytes, messages;
};

static void read_periods(const struct profile *profile, int64_t band,
                         struct period periods[PERIODS]) {
    memset(periods, 0, PERIODS * sizeof *periods);
    EACH_ROW (profile, slices, slice)
        if ((band == ANY || slice->band == band) && slice->slice >= 0 && slice->slice < SLICES) {
            struct period *period = &periods[slice->slice * PERIODS / SLICES];
            period->work_s += SECONDS(slice->useful_ns);
            period->bytes += (double)slice->bytes;
            period->messages += (double)slice->messages;
        }
}

/* A run of unlike phases has no one pattern. */
static bool exchanges_throughout(const struct facts *facts) {
    struct period periods[PERIODS];
    double all = 0;
    int active = 0;
    read_periods(facts->profile, ANY, periods);
    for (int i = 0; i < PERIODS; i++)
        all += periods[i].messages;
    for (int i = 0; i < PERIODS; i++)
        active += periods[i].messages > all / PERIODS / 8;
    return facts->scope || active >= PERIODS - 2;
}

static bool crosses(const struct graph *graph, const struct link_row *link) {
    const struct link_row *other = graph_reverse(graph, link);
    bool both_wait_at_once = link->away_ns * 8 < link->reply_ns &&
                             other->away_ns * 8 < other->reply_ns && link->opens && other->opens;
    return both_wait_at_once ||
           (link->leads * 3 >= link->sends && other->leads * 3 >= other->sends);
}

/* Where both sides send before they receive, neither is waiting its turn: one had more work. */
static void blame_uneven_steps(struct facts *facts) {
    double moved_s = GET(late_sender_s);
    SET(moving_s, GET(moving_s) + moved_s);
    SET(dependency_s, GET(dependency_s) - moved_s);
    SET(late_sender_s, 0);
    facts->core_s[LAYER_IMBALANCE] += moved_s * facts->ranks;
    facts->core_s[LAYER_SYNC] -= moved_s * facts->ranks;
}

/* Messages cross, or the side that answers does so at once. */
static bool is_exchange(const struct graph *graph, const struct link_row *link) {
    const struct link_row *other = graph_reverse(graph, link);
    if (link->sends > 3 * link->receives || link->receives > 3 * link->sends || link->turns < 4)
        return false;
    if (crosses(graph, link))
        return true;
    const struct link_row *follower = link->leads < other->leads ? link : other;
    return follower->reply_ns * 4 < follower->away_ns + follower->stream_ns;
}

const char *halo_facts(struct facts *facts, const struct graph *graph, bool forced) {
    double messages = 0, exchanged = 0, crossed = 0, steps = 0;
    EACH_NODE (graph, node)
        EACH_LINK (node, link) {
            messages += (double)link->sends;
            exchanged += is_exchange(graph, link) ? (double)link->sends : 0;
            crossed += crosses(graph, link) ? (double)link->sends : 0;
            steps = fmax(steps, (double)link->turns / 2);
        }
    /* Exchanges with no work between them are a loop of messages, not the steps of a stencil. */
    bool has_steps =
        GET(work_s) > 2e-6 * steps && (facts->scope || GET(work_s) > facts->wall_s / 20);
    bool is_local = graph->most_degree <= 26 && graph->count * 2 > fmin(facts->ranks, 512);
    if (!forced &&
        !(exchanged > messages * 0.8 && has_steps && is_local && exchanges_throughout(facts)))
        return NULL;
    if (crossed > messages * 0.8)
        blame_uneven_steps(facts);
    return say("each rank swaps messages with %s, step after step",
               graph->most_degree > 1 ? say("up to %d neighbours", graph->most_degree)
                                      : "its neighbour");
}

/* The most that any rank's work, and its bytes, for each message change over the run. The first and
 * last periods are left out, for they hold set-up and output. */
static void measure_drift(const struct facts *facts, double *load, double *traffic) {
    *load = *traffic = 1;
    EACH_ROW (facts->profile, bands, band) {
        struct period periods[PERIODS];
        double lowest[2] = {INFINITY, INFINITY}, highest[2] = {0};
        read_periods(facts->profile, band->rank, periods);
        for (const struct period *period = periods + 1; period < periods + PERIODS - 1; period++)
            for (int i = 0; i < 2 && period->messages >= 8; i++) {
                lowest[i] =
                    fmin(lowest[i], (i ? period->bytes : period->work_s) / period->messages);
                highest[i] =
                    fmax(highest[i], (i ? period->bytes : period->work_s) / period->messages);
            }
        *load = fmax(*load, ratio(highest[0], lowest[0]));
        *traffic = fmax(*traffic, ratio(highest[1], lowest[1]));
    }
}

static bool neighbours_change(const struct facts *facts, const struct graph *graph) {
    int brief = 0, all = 0;
    EACH_NODE (graph, node)
        EACH_LINK (node, link) {
            brief += SECONDS(link->last_ns - link->first_ns) < facts->wall_s * 0.6;
            all++;
        }
    return brief && brief < all;
}

/* Regridding is what recurs, with a collective in it, but far less often than the steps. */
static void regrid_facts(struct facts *facts) {
    const struct profile *profile = facts->profile;
    const struct site_row *step = READ_ROW(profile, sites, 0);
    EACH_ROW (profile, sites, site)
        if (IN_SCOPE(site) && site->gap_ns * 20 > facts->totals->main_outside_ns &&
            site->most_count > step->most_count)
            step = site;
    struct tally parts = {0};
    double step_s = ratio(SECONDS(step->gap_ns), (double)step->count), sum_s = 0;
    bool is_joint = false;
    EACH_ROW (profile, sites, site) {
        if (!IN_SCOPE(site) || site->most_count < 3 || site->most_count * 3 > step->most_count)
            continue;
        /* The step's own exchange, reached along another path. */
        if (READ_ROW(profile, paths, site->path)->code ==
            READ_ROW(profile, paths, step->path)->code)
            continue;
        is_joint |= site->kind == CALL_COLLECTIVE || site->kind == CALL_MANAGEMENT;
        /* The first call of a regrid may also end a step's ordinary work. */
        bool follows_step =
            READ_ROW(profile, sites, site->previous)->most_count * 3 > step->most_count;
        double work_s =
            fmax(SECONDS(site->gap_ns) - (follows_step ? step_s * (double)site->count : 0), 0);
        double part_s = (work_s + SECONDS(site->span_ns - site_wait_ns(site))) / facts->ranks;
        tally_add(&parts, site->id, part_s, site->most_count);
        sum_s += part_s;
    }
    struct tally_item longest = tally_winner(&parts);
    SET(steps, step->most_count);
    SET(regrid_s, is_joint ? sum_s : 0);
    SET(regrids, longest.example);
    set_site(facts, FACT(regrid_site), longest.key);
    set_work_before(facts, FACT(regrid_cause), ANY, longest.key);
}

const char *amr_facts(struct facts *facts, const struct graph *graph, bool forced) {
    double load, traffic;
    measure_drift(facts, &load, &traffic);
    bool drifts = !facts->scope && load > 1.3 && (traffic > 1.5 || neighbours_change(facts, graph));
    const char *halo = drifts || forced ? halo_facts(facts, graph, forced) : NULL;
    if (!halo)
        return NULL;
    SET(load_drift, load);
    regrid_facts(facts);
    return say("%s, while a rank's load changes %s and its %s", halo, say_amount(load, "x"),
               traffic > 1.5 ? say("messages' size %s", say_amount(traffic, "x"))
                             : "neighbours change");
}
