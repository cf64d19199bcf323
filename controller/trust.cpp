#include "controller/trust.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "config/config_error.hpp"

namespace controller {

Trust trust_of(const config::Settings& settings) {
  Trust trust{settings.cluster.name};
  for (const auto& file : settings.trusted_keys) {
    const std::string text = config::or_reject("trustedKeys: ", [&] { return base::read_file(file); });
    const auto keys = config::or_reject(fmt::format("trustedKeys: {}: ", file.string()),
                                        [&] { return release::Key::all_public_from(text); });
    trust.keys.insert(trust.keys.end(), keys.begin(), keys.end());
  }
  return trust;
}

void Trust::read_list(WorkEntry& entry, const base::Json& workload) const {
  ListState& state = *entry.list;
  state.list.reset();
  state.assembled.reset();
  state.problem.clear();
  const base::Json& data = release::list_data(workload);
  try {
    const auto envelope = base::text(data, {release::kEnvelopeKey});
    if (envelope.empty() && has_keys()) base::fail("it is not signed");
    const release::Opened opened = envelope.empty()
                                       ? release::Opened{std::string(base::text(data, {release::kListKey}))}
                                       : release::open_envelope(envelope, keys);
    release::List list = release::list_from(opened.payload);
    if (list.site != site || list.set != entry.set)
      base::fail("it is for the set {} at {}", base::shortened(list.set, 100), base::shortened(list.site, 100));
    // A sequence binds only while its signer is trusted, so a new key is the way out of a signer's wrong clock.
    if (has_keys() && std::ranges::count(keys, state.signer, &release::Key::fingerprint) == 0) state.sequence = 0;
    // A folder has no backups to be restored from, and its sequence is only the time of its reading.
    if (list.sequence >= state.sequence || entry.stored.from_folder)
      std::tie(state.sequence, state.signer) = std::tie(list.sequence, opened.signer);
    state.list = std::move(list);
  } catch (const base::Error& error) {
    state.problem = fmt::format("The release's list is refused: {}", error.what());
  }
}

}  // namespace controller
