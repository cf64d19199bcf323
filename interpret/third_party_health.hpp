#pragma once

#include "interpret/kind_rules.hpp"

// The health of the custom resources that karmada-agent knows.
namespace interpret::health {

Verdict broadcast_job(const kube::Json& live);
Verdict flink(const kube::Json& live);
Verdict flux_chart(const kube::Json& live);
Verdict flux_reconciled(const kube::Json& live);
Verdict flux_source(const kube::Json& live);
Verdict kruise_daemons(const kube::Json& live);
Verdict kruise_replicas(const kube::Json& live);
Verdict kyverno_policy(const kube::Json& live);
Verdict mpi_job(const kube::Json& live);
Verdict notebook(const kube::Json& live);
Verdict ray_cluster(const kube::Json& live);
Verdict ray_job(const kube::Json& live);
Verdict ray_service(const kube::Json& live);
Verdict sidecar_set(const kube::Json& live);
Verdict spark_application(const kube::Json& live);
Verdict training_job(const kube::Json& live);
Verdict united_deployment(const kube::Json& live);
Verdict volcano_job(const kube::Json& live);
Verdict workflow(const kube::Json& live);

}  // namespace interpret::health
