#pragma once

#include "config/table.hpp"

// The kinds of value that a setting can have.
namespace config::bind {

Binding text(std::string& field);
Binding dns_label(std::string& field, std::size_t longest = 63);
Binding object_name(std::string& field);
Binding url(std::string& field);
Binding path(std::filesystem::path& field, std::string_view placeholder);
// At least one.
Binding key_files(std::vector<std::filesystem::path>& field);
Binding list(std::vector<std::string>& field);
Binding boolean(bool& field);
Binding count(int& field, int least, int most);
// 0 or less stands for the default.
Binding workers(int& field);
// Requests a second, or a burst of them. As in client-go, less than 0 is no limit.
Binding rate(double& field);
Binding burst(int& field);
// Between 0 and 1.
Binding fraction(double& field, bool ends_allowed);
Binding duration(base::Duration& field, base::Duration least);
// 0 stands for the default.
Binding period(base::Duration& field);
// 0 or less stands for the default.
Binding retry_delay(base::Duration& field);
Binding address(Settings::Address& field);
Binding log_format(base::log::Format& field);
Binding reported_secrets(Settings::Hub& hub);
Binding controllers(Settings::Controllers& controllers);
Binding feature_gates(Settings::Features& features);
Binding scope_namespaces(kube::Scope::Patterns& field);
Binding scope_kinds(kube::Scope::Patterns& field);
Binding change_windows(std::vector<ChangeWindow>& field);
Binding ignored(Shape shape);

}  // namespace config::bind
