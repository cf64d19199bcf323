#pragma once

#include "controller/work_entry.hpp"
#include "store/store.hpp"

namespace controller {

// Reads a Work that was stored in format 1 or 2, and rewrites all its rows but the record, which the caller saves.
WorkEntry migrate_work(store::Store& store, const std::string& name);

}  // namespace controller
