import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FleetState } from "../state/fleet.ts";
import { type Filter, noFilter, rowsOf } from "../state/rows.ts";
import { Events } from "./events.tsx";
import { ExplanationDialog } from "./explanation.tsx";
import { Headroom } from "./headroom.tsx";
import { Panel } from "./panel.tsx";
import { ProviderTable } from "./provider-table.tsx";
import { Refusals } from "./refusals.tsx";
import { Summary } from "./summary.tsx";

const maxChoices = 300;

export function Console({ fleet, notice }: { fleet: FleetState; notice: string | undefined }): VNode {
  const [filter, setFilter] = useState(noFilter);
  const [opened, setOpened] = useState<string>();
  const { sites, models, history } = fleet;
  const hearing = fleet.connection === "live";
  const rows = useMemo(() => rowsOf(sites, filter), [sites, filter]);
  const change = (part: Partial<Filter>): void => setFilter({ ...filter, ...part });

  const names = new Set(models.slice(0, maxChoices).map(({ name }) => name));
  if (filter.model) names.add(filter.model);
  const controls = (
    <>
      <input
        type="search"
        aria-label="Find a site, provider or model"
        placeholder="Site, provider or model"
        value={filter.text}
        onInput={({ currentTarget }) => change({ text: currentTarget.value })}
      />
      <select
        aria-label="Model"
        value={filter.model}
        onChange={({ currentTarget }) => change({ model: currentTarget.value })}
      >
        <option value="">All models</option>
        {[...names].map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <label>
        <input
          type="checkbox"
          onChange={({ currentTarget }) => change({ troubleOnly: currentTarget.checked })}
        />
        Trouble only
      </label>
    </>
  );
  const noSites = notice ? "No site is known." : "No site has reported yet. Start one with gridsig agent.";

  return (
    <>
      <Summary sites={sites} hearing={hearing} />
      <div class="column">
        <Panel title="Providers" aside={controls}>
          {rows.length > 0 ? (
            <ProviderTable rows={rows} history={history} onOpen={setOpened} />
          ) : (
            <p class="empty">{sites.length > 0 ? "No provider matches the filter." : noSites}</p>
          )}
        </Panel>
        <Events log={fleet.events} />
      </div>
      <div class="column">
        <Headroom
          hearing={hearing}
          models={filter.model ? models.filter(({ name }) => name === filter.model) : models}
        />
        <Refusals details={fleet.details} />
      </div>
      {opened && (
        <ExplanationDialog fleet={fleet} name={opened} notice={notice} onClose={() => setOpened(undefined)} />
      )}
    </>
  );
}
