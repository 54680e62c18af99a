/* The commands. main.c's table has already checked their operands. */
#pragma once

#include "clients/cli/invocation.h"

ExitCode command_load(const Invocation *invocation);
ExitCode command_append(const Invocation *invocation);
ExitCode command_generate(const Invocation *invocation);
ExitCode command_list(const Invocation *invocation);
ExitCode command_describe(const Invocation *invocation);
ExitCode command_export(const Invocation *invocation);
ExitCode command_prefetch(const Invocation *invocation);
ExitCode command_delete(const Invocation *invocation);

ExitCode command_load_table(const Invocation *invocation);
ExitCode command_tables(const Invocation *invocation);

ExitCode command_ops(const Invocation *invocation);
ExitCode command_run(const Invocation *invocation);
ExitCode command_explain(const Invocation *invocation);
ExitCode command_jobs(const Invocation *invocation);
ExitCode command_watch(const Invocation *invocation);
ExitCode command_result(const Invocation *invocation);
ExitCode command_cancel(const Invocation *invocation);

ExitCode command_devices(const Invocation *invocation);
ExitCode command_ready(const Invocation *invocation);
