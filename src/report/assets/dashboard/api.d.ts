// What the dashboard reads of the API's documents. docs/openapi.yaml describes them in full.

type Time = number | null;

interface Status {
    version: string;
    engine: string;
    now: number;
    gpus: number;
    jobs: Record<string, number>;
    store_full: boolean;
    survey?: {at: Time, stale: boolean, shadow: boolean};
}

interface JobRun {
    id: number;
    start: Time;
    end: Time;
    gpus: number;
    placement: string;
    outcome: string | null;
    stopped_by?: string | null;
    gpu_utilization?: number | null;
}

interface Job {
    id: number;
    name: string;
    user: string;
    account: string;
    state: string;
    gpus: number;
    priority: number;
    submitted: number;
    ended: Time;
    time_limit: number | null;
    idle: boolean | null;
    array: {id: number, index: number} | null;
    tasks?: Record<string, number>;
    runs: JobRun[];
}

interface Why {
    explanation: string;
    expected_start: Time;
    order: string[];
    advice: string[];
}

interface QueueRow {
    job: Job;
    jobs: number;
    explanation: string;
    place: number | null;
    expected_start: Time;
}

interface Queue {
    rows: QueueRow[];
    more: boolean;
    jobs: number | null;
}

interface Gpu {
    index: number;
    job: number | null;
    service: string | null;
    reason: string | null;
    foreign: {pid: number, user: string | null}[];
}

interface ClusterNode {
    name: string;
    state: string;
    reason: string | null;
    gpus: Gpu[];
    drains: {gpu: number | null, from: Time, until: Time, reason: string | null}[];
}

interface Holder {
    label: string;
    name: string;
    user: string;
    account: string;
    account_number: number;
    idle: boolean;
}

interface Gpus {
    gpus: {held: number, foreign: number, unavailable: number, free: number};
    found: number;
    nodes: ClusterNode[];
    jobs: Record<string, Holder>;
}

interface Share {
    path: string;
    depth: number;
    fraction: number;
    running_gpus: number;
    waiting_gpus: number;
    waiting_jobs: number;
    allocation?: {gpu_hours: number, balance: number, until: Time, runs_out: Time};
}

interface Shares {
    accounts: Share[];
}

interface ReportRow {
    name: string;
    gpu_hours: number;
    budget_gpu_hours: number;
    owed_delivered: number | null;
    jobs: number;
    wait_s: {p50: number, max: number} | null;
}

interface AccountUsage {
    report: ReportRow | null;
    unallocated_gpu_hours: number;
    held_gpus: number[];
    wanted_gpus: number[];
    budget_gpus: number[];
}

interface Steps {
    from: number;
    to: number;
    step: number;
}

interface Usage extends Steps {
    notes: string[];
    whole: AccountUsage;
    found: number;
    accounts: AccountUsage[];
    service?: {demand_gpus: number[], held_gpus: number[], ready_gpus: number[]};
    targets?: Steps &
        {domains: {name: string, target: number, demand: number[], received: number[]}[]};
}

interface Service {
    name: string;
    account: string | null;
    demand_gpus: number;
    ready_gpus: number;
    held_gpus: number;
    forecast_gpus: number;
    peak_gpus: number;
    failures: number;
    correction: {gpus: number, until: Time} | null;
    traffic: {rate: number | null, stale: boolean} | null;
    replicas: {run: number, state: string, started: number, placement: string,
               port: number | null}[];
}

interface ServiceWhy {
    short_gpus: number;
    causes: string[];
    until: Time;
}

interface PlannedJob {
    id: number;
    label: string;
    name: string;
    user: string;
    account: string;
    gpus?: number;
    from?: number;
    until?: Time;
    predicted?: boolean;
    reason?: string;
}

interface PlanOutline extends Steps {
    jobs_finished: number;
    jobs_left_out: number;
    running_gpus: number[];
    coming_gpus: number[];
    service_gpus: number[];
    found: number;
    jobs: PlannedJob[];
}
