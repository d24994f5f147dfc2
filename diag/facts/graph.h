/* Who exchanges point-to-point messages with whom, within a scope. Patterns are read from this. */
#pragma once
#include "diag/facts/facts.h"

struct node {
    int64_t rank;
    const struct link_row *links; /* one for each partner that matters */
    int degree;
    double work_s, transfer_s;
};

struct graph {
    struct profile merged; /* holds the links, summed over regions */
    struct node *nodes;
    int count, edges, most_degree;
};

void graph_build(struct graph *graph, const struct facts *facts);
void graph_free(struct graph *graph);
/* NULL for a rank outside the graph. */
struct node *graph_node(const struct graph *graph, int64_t rank);
/* The same link as its other end saw it, or zeros. */
const struct link_row *graph_reverse(const struct graph *graph, const struct link_row *link);
/* Whether this end sent first and the other end received first. */
bool graph_opens(const struct graph *graph, const struct link_row *link);

/* Each returns why it recognises its pattern, or NULL. If `forced`, it does its best anyway. Only a
 * pattern that is recognised or forced sets facts. */
const char *master_worker_facts(struct facts *facts, const struct graph *graph, bool forced);
const char *tree_facts(struct facts *facts, const struct graph *graph, bool forced);
const char *wavefront_facts(struct facts *facts, const struct graph *graph, bool forced);
const char *amr_facts(struct facts *facts, const struct graph *graph, bool forced);
const char *halo_facts(struct facts *facts, const struct graph *graph, bool forced);

#define EACH_NODE(graph, node_) \
    for (const struct node *node_ = (graph)->nodes; node_ < (graph)->nodes + (graph)->count; \
         node_++)
#define EACH_LINK(node, link_) \
    for (const struct link_row *link_ = (node)->links; link_ < (node)->links + (node)->degree; \
         link_++)
