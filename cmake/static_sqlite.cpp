// Linked into the static program only. Debian's SQLite starts these extensions, for text search and geometry, with each
// database. The store uses none, and while they are defined here the linker leaves their code out of an agent's memory.
#include <sqlite3.h>

// NOLINTBEGIN(readability-identifier-naming): the names are SQLite's.
extern "C" {
int sqlite3Fts3Init(sqlite3* /*database*/) { return SQLITE_OK; }
int sqlite3Fts5Init(sqlite3* /*database*/) { return SQLITE_OK; }
int sqlite3RtreeInit(sqlite3* /*database*/) { return SQLITE_OK; }
}
// NOLINTEND(readability-identifier-naming)
