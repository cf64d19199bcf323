apiVersion: v2
name: worksync
description: A light pull-mode agent for Karmada, as a DaemonSet in a member cluster
type: application
version: 0.1.0
appVersion: 0.1.0
