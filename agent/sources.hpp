#pragma once

#include "config/settings.hpp"
#include "policy/options.hpp"
#include "source/folder_source.hpp"
#include "source/local_overrides.hpp"
#include "store/store.hpp"

// The settings, as source/ takes them.
namespace agent {

// The Cluster that policies see.
base::Json own_cluster(const config::Settings& settings);
policy::RenderOptions render_options(const config::Settings& settings);

source::LocalOverrides local_overrides(const config::Settings& settings, store::Store& store);

// `hub` is null when a folder is the source.
std::unique_ptr<source::Source> source_of_works(const config::Settings& settings, kube::Client* hub,
                                                source::LocalOverrides& overrides,
                                                source::FolderSource::StoredWorks stored);

}  // namespace agent
