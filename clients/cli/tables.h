/* What the commands that take any name do when it is a table's. */
#pragma once

#include "clients/cli/invocation.h"

/* Asks the daemon about the first operand. */
bool names_a_table(const Invocation *invocation);

ExitCode append_to_table(const Invocation *invocation);
ExitCode describe_table(const Invocation *invocation);
ExitCode export_table(const Invocation *invocation);
ExitCode delete_table(const Invocation *invocation);
