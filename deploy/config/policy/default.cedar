// Whatever no policy permits is denied. A request that is allowed only when `context.approved` is true
// is put to a person.

@id("start-runs")
permit (principal, action == Action::"run.start", resource);

@id("governed-mode-asks-first")
forbid (principal, action == Action::"run.start", resource)
when { context.governed }
unless { context.approved };

@id("call-models")
permit (principal, action == Action::"model.call", resource);

@id("drafter-uses-tools")
permit (principal == Role::"drafter", action == Action::"tool.call", resource);

@id("checkers-read")
permit (principal == Role::"critic", action == Action::"tool.call", resource)
when { resource.kind == "read" };

// The tester's copy is thrown away, so its commands cannot change the work.
@id("tester-runs-commands")
permit (principal == Role::"critic", action == Action::"tool.call", resource)
when { context.agent == "tester" && ["command", "setup"].contains(resource.kind) };

@id("verifier-runs-checks")
permit (principal == Role::"verifier", action == Action::"tool.call", resource)
when { ["command", "setup"].contains(resource.kind) };

@id("stay-in-scope")
forbid (principal, action == Action::"tool.call", resource)
unless { context.inScope };

@id("stay-in-the-copy")
forbid (principal, action == Action::"tool.call", resource)
when { context.path == ".." || context.path like "../*" || context.path like "/*" };

@id("high-risk-asks-first")
forbid (principal, action == Action::"tool.call", resource)
when { resource.risk == "high" }
unless { context.approved };

// It asks only about recipes that say `lessons`.
@id("learner-writes-lessons")
permit (principal == Role::"learner", action == Action::"lesson.write", resource);
