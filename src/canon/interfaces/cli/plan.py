"""`plan`."""

from canon.app.declarations import load_manifest, load_policy, tenant_of
from canon.app.plan import plan_flow
from canon.export.flow.resolved_plan import review_record
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Manifest, OptionalPolicy
from canon.interfaces.cli.show_plan import show_plan
from canon.interfaces.cli.terminal import AsJson, DbPath, Tenant


def plan(
    manifest: Manifest,
    policy: OptionalPolicy = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    planned, rules = plan_flow(load_manifest(manifest)), load_policy(policy) if policy else None
    tenant_of(planned.manifest.tenant_id, tenant_id)
    if as_json:
        terminal.print_json(review_record(planned, rules))
    else:
        show_plan(planned, rules)
