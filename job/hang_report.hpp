// The report of a job that has stopped, worded the same on every backend.
#pragma once

#include <string>
#include <vector>

namespace pollab {

/// Joins the ranks' `Endpoint::describe_wait` texts, given in rank order. A large job's report is
/// cut short, keeping first the ranks whose unpolled rings hold data, since those are the cause.
[[nodiscard]] std::string hang_report(const std::vector<std::string>& waits);

}  // namespace pollab
