/* What the commands that take any name do when it is a table's. */
#pragma once

#include "clients/cli/invocation.h"

#define TABLE_ROUTE "/v1/tables/%s"

/* Asks the daemon about the first operand. The second also shows the table, if it is one. */
bool names_a_table(const Invocation *invocation);
bool describe_if_table(const Invocation *invocation);

ExitCode append_to_table(const Invocation *invocation);
ExitCode export_table(const Invocation *invocation);
