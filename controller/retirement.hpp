#pragma once

#include <set>

#include "apply/withdraw.hpp"
#include "controller/reconciler.hpp"

// Letting go of objects. Each sets or clears the Work's `Deleted` condition.
namespace controller {

// What becomes of each of a Work's objects, the deletion guard aside. It refers to its arguments.
apply::Withdrawal withdrawal_of(const WorkEntry& record, const WorkCache& cache, store::Store& store,
                                const work::Owner& owner, bool preserve, const std::set<std::string>& wanted_uids);

// The keys of the objects to withdraw from, in order: all of the Work's, or those that it no longer lists.
std::vector<std::string> withdrawal_order(const WorkEntry& record, bool listed_too);
// It is a custom object, and the Work has others that its operator may be made of.
bool is_awaited(const kube::ObjectKey& key, const WorkEntry& record);

// Asks the deletion guard, which counts a Work once for all that it deletes together. Throws base::Error.
bool guard_lets_go(Pass& pass, const base::Json& live);

// Withdraws from every object of a Work that is being deleted. True when none is left.
base::Task<bool> retire(Pass& pass);

// Withdraws from the objects that the Work no longer lists, or `only` from some, sparing those with these UIDs. True
// when none of them is left.
base::Task<bool> prune(Pass& pass, const std::set<std::string>& wanted_uids, std::set<std::string> only = {});

}  // namespace controller
