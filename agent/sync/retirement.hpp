#pragma once

#include <set>

#include "agent/sync/pass.hpp"
#include "apply/withdraw.hpp"

// Letting go of objects. Each sets or clears the Work's `Deleted` condition.
namespace agent {

// What becomes of each of a Work's objects, the deletion guard aside. It refers to its arguments.
apply::Withdrawal withdrawal_of(const Record& record, const Ledger& ledger, const work::Owner& owner, bool preserve,
                                const std::set<std::string>& wanted_uids);

// Withdraws from every object of a Work that is being deleted. True when none is left.
kube::Task<bool> retire(Pass& pass);

// Withdraws from the objects that the Work no longer lists, sparing those with these UIDs.
kube::Task<> prune(Pass& pass, const std::set<std::string>& wanted_uids);

}  // namespace agent
