#pragma once

#include "interpret/kind_rules.hpp"

// The health of the custom resources that karmada-agent knows.
namespace interpret::health {

Verdict broadcast_job(const base::Json& live);
Verdict flink(const base::Json& live);
Verdict flux_chart(const base::Json& live);
Verdict flux_reconciled(const base::Json& live);
Verdict flux_source(const base::Json& live);
Verdict kruise_daemons(const base::Json& live);
Verdict kruise_replicas(const base::Json& live);
Verdict kyverno_policy(const base::Json& live);
Verdict mpi_job(const base::Json& live);
Verdict notebook(const base::Json& live);
Verdict ray_cluster(const base::Json& live);
Verdict ray_job(const base::Json& live);
Verdict ray_service(const base::Json& live);
Verdict sidecar_set(const base::Json& live);
Verdict spark_application(const base::Json& live);
Verdict training_job(const base::Json& live);
Verdict united_deployment(const base::Json& live);
Verdict volcano_job(const base::Json& live);
Verdict workflow(const base::Json& live);

}  // namespace interpret::health
