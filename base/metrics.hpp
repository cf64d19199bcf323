#pragma once

#include <map>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

// The process's metrics. The same name and labels give the same series; look it up once and keep the reference.
namespace base::metrics {

using Labels = std::map<std::string, std::string>;

prometheus::Counter& counter(const std::string& name, const std::string& help, const Labels& labels = {});
prometheus::Gauge& gauge(const std::string& name, const std::string& help, const Labels& labels = {});
prometheus::Histogram& histogram(const std::string& name, const std::string& help, const std::vector<double>& buckets,
                                 const Labels& labels = {});

// Prometheus's text format. Safe on any thread.
std::string exposition();

}  // namespace base::metrics
