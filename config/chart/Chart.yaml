apiVersion: v2
name: jobfit
description: Gives each job pod the disk, memory and placement that its queue calls for
type: application
# `make dist` replaces both versions.
version: 0.0.0-dev
appVersion: dev
# Webhook matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [admission-webhook, batch, ephemeral-storage]
