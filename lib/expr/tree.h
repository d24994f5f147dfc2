/* The parsed form of an expression, shared by the parser and the evaluator. */
#pragma once
#include "lib/expr/expr.h"

enum operation {
    OP_CONSTANT,
    OP_NAME,
    OP_NEGATE,
    OP_PLUS,
    OP_NOT,
    OP_COMPLEMENT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_ADD,
    OP_SUBTRACT,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_BIT_AND,
    OP_BIT_XOR,
    OP_BIT_OR,
    OP_AND,
    OP_OR,
    OP_CHOOSE,
    OP_MIN,
    OP_MAX,
    OP_ABS,
    OP_FLOOR,
    OP_CEIL,
    OP_SQRT,
    OP_LOG2,
    OP_DEFINED,
    OP_CONTAINS,
};

enum { NO_NODE = -1 };

struct node {
    enum operation operation;
    int operands[3];
    int name;
    bool is_real; /* known to be a double, so that ?: converts its other branch as C does */
    struct value constant;
};

struct expr {
    struct node *nodes;
    int count, root;
    char texts[]; /* the text constants */
};
