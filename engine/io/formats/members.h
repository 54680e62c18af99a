/* Which of an archive's files holds the graph, going by their names. */
#pragma once

typedef enum {
    MEMBER_OTHER,      /* Notes, metadata, and what an operating system slipped in. */
    MEMBER_VERTICES,   /* Graphalytics' NAME.v */
    MEMBER_PROPERTIES, /* Its NAME.properties */
    MEMBER_CANDIDATE,  /* It is the graph if it is the only one. */
    MEMBER_MAIN,       /* Where SuiteSparse, KONECT or Graphalytics keep the graph. */
    MEMBER_WORKBOOK,   /* The archive is a spreadsheet. */
} MemberKind;

/* `wanted` is the `member` option, or NULL. */
MemberKind member_kind(const char *path, const char *wanted);
