#pragma once

namespace store {

// SQLite maps the index of its log, worksync.db-shm. If that file is cut short or its file system fails, the next
// access raises SIGBUS. From this call on, such an access finds a blank page instead.
void guard_mappings();

// How often that has happened. An index that lost a page is no longer shared with other connections.
unsigned mapping_faults();

}  // namespace store
