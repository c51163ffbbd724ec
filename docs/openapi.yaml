openapi: 3.1.0
info:
  title: mete
  version: "1"
  description: |
    The API of `mete serve`. On the Unix socket the caller is the socket's peer, so there are no
    tokens. The address of `--listen` serves every GET but history, report and shadow, to nobody in
    particular, and changes of budget that come with a credential. A job's command, folder, output,
    error, attach and remark go only to its owner and to administrators.

    Times are Unix seconds and durations are seconds; null is unknown, none or for ever. An unknown
    key in a body or a query is an error. Clients should ignore keys that they do not know in an answer.

    | What | Limit |
    |---|---|
    | Address and headers | 16 KiB |
    | Body | 1 MiB |
    | Time to send a request, to take an answer, or to sit idle | 30 s; `wait` has no limit |
    | Connections on the socket | 1,024, or half of the daemon's limit on open files; root gets in regardless |
    | Connections of one user | a quarter of that, and as many again for `wait` |
    | Connections on `--listen` | 64 |
    | Of either listener's connections, those in a `wait` | three quarters |
    | Long answers that lie unread | 64 MiB for each listener; beyond that, the oldest are cut off after 1 s |
    | Commands and paths in a listing | left out once it has passed 64 MiB |

    When the connections run out, the one that has been idle longest gives way. A client that closes
    its sending side is taken to have left: its request is carried out, but may get no answer.

    Answers that grow with the queue or the past come from a forked copy of the daemon, so they delay
    no decision. Eight run at once, at most four for one user, and two for one user and route; everyone
    on `--listen` counts as one user. A request that changes jobs is carried out whole, with no
    scheduling in between.

paths:
  /v1/jobs:
    get:
      summary: List jobs; by default those that have not ended
      parameters:
        - {name: all, in: query, schema: {type: boolean}, example: 1,
           description: "Ended jobs too: the newest 10,000, unless there is a limit"}
        - {name: user, in: query, schema: {type: string}, example: root}
        - {name: account, in: query, schema: {type: string}, example: root}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}, example: pending}
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, example: 10,
           description: Only this many of the newest}
      responses:
        "200":
          description: The jobs
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Submit a job or an array, which is on disk before the answer is sent
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
      responses:
        "201":
          description: Accepted
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [id, ids, warnings]
                properties:
                  id: {type: integer, description: "The job, or an array's first task"}
                  ids: {type: array, items: {type: integer}}
                  warnings: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /v1/queue:
    get:
      summary: One page of jobs, with an array as one row
      description: Those that wait come in the order of their expected starts, and others latest first, by their ends if they have ended.
      parameters:
        - {name: list, in: query, schema: {enum: [waiting, running, ended], default: waiting}, example: ended}
        - {name: search, in: query, schema: {type: string}, example: "true",
           description: "An id; or a part of a name, user or account, in any case of A to Z"}
        - {name: user, in: query, schema: {type: string}, example: root}
        - {name: account, in: query, schema: {type: string}, example: root}
        - {name: id, in: query, schema: {type: integer}, example: 3, description: One job or task}
        - {name: array, in: query, schema: {type: integer}, example: 3, description: "Its tasks, a row each"}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}, example: 1,
           description: How many rows to pass over}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 500, default: 50}, example: 1}
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Queue"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: Show a job
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/wait:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: Answer once the job has ended or started
      description: >-
        For an array, once every task has ended; the answer is the first task that failed, or else
        the last. Ask again if the connection drops: the daemon may have been restarted.
      parameters:
        - name: until
          in: query
          schema: {enum: [ended, started], default: ended}
          example: started
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/why:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      summary: Explain a job's state, and when it is expected to start
      responses:
        "200":
          description: The explanation
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Why"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/hold:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Keep a waiting job from starting; for its owner or an administrator
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/release:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Undo a hold; for the job's owner or an administrator
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: End a job; for its owner or an administrator
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/update:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Change a job's terms; for its owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Update"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/requeue:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Run a job again under its id; for its owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Requeue"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/signal:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Signal a running job; for its owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Signal"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /v1/jobs/{id}/progress:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      summary: Report a running job's throughput; for its owner or an administrator
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [throughput]
              properties:
                throughput:
                  type: number
                  description: Above 0, at its present width, in any unit that the job keeps to
      responses:
        "200":
          description: The job
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Error"}

  /v1/cancel:
    post:
      summary: End several jobs with no scheduling in between; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobList"}
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/hold:
    post:
      summary: Hold several jobs with no scheduling in between; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobList"}
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/release:
    post:
      summary: Release several jobs with no scheduling in between; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobList"}
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/update:
    post:
      summary: Update several jobs; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Jobs"}, {$ref: "#/components/schemas/Update"}]
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/requeue:
    post:
      summary: Requeue several jobs; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Jobs"}, {$ref: "#/components/schemas/Requeue"}]
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/signal:
    post:
      summary: Signal several jobs; for their owner or an administrator
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Jobs"}, {$ref: "#/components/schemas/Signal"}]
      responses:
        "200": {$ref: "#/components/responses/ListChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes:
    get:
      summary: List the nodes and their GPUs
      responses:
        "200":
          description: The nodes
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Node"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/gpus:
    get:
      summary: How all the GPUs are used, and one page of the nodes with the jobs on them
      parameters:
        - {name: search, in: query, schema: {type: string}, example: box,
           description: "A part of the name of a node or of a service on it, or what finds a job on it"}
        - {name: troubled, in: query, schema: {type: boolean}, example: 1,
           description: "Only nodes with a drain, a fault, an idle job or a foreign process"}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}, example: 1,
           description: How many nodes to pass over}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 500, default: 50}, example: 1}
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Gpus"}
        default: {$ref: "#/components/responses/Error"}

  /v1/drains:
    get:
      summary: The drains that administrators have ordered, in force or planned
      responses:
        "200":
          description: The drains
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Drains"}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes/drain:
    post:
      summary: Start nothing more on some nodes; for administrators
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                nodes: {$ref: "#/components/schemas/HostList"}
                gpu: {type: integer, description: Only the GPU with this index}
                at: {type: number, description: "When it begins, in Unix seconds; now by default"}
                for: {type: number, description: The seconds after which it ends by itself}
                evict: {type: boolean, description: Stop the jobs that run there too}
                reason: {type: string}
      responses:
        "200": {$ref: "#/components/responses/NodesChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/nodes/resume:
    post:
      summary: Undo a drain; for administrators
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                nodes: {$ref: "#/components/schemas/HostList"}
                gpu: {type: integer}
      responses:
        "200": {$ref: "#/components/responses/NodesChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services:
    get:
      summary: The real-time services, with their ready endpoints
      responses:
        "200":
          description: The services, as the cluster file lists them
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Service"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    get:
      summary: One service
      responses:
        "200": {$ref: "#/components/responses/Service"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}/why:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    get:
      summary: Why a service has fewer GPUs ready than it needs, and until when
      responses:
        "200":
          description: The answer
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ServiceWhy"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}/endpoints:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    get:
      summary: The replicas that are ready, for a load balancer
      responses:
        "200":
          description: One NODE:PORT on each line
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/discovery:
    get:
      summary: The ready replicas of all services, for Prometheus's http_sd_configs
      responses:
        "200":
          description: A group for each service
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [targets, labels]
                  properties:
                    targets: {type: array, items: {type: string}}
                    labels: {type: object, required: [service]}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}/traffic:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    post:
      summary: Push a reading of a service's traffic; for administrators
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [rate]
              properties:
                rate: {type: number, minimum: 0, description: In the unit of its per_replica}
      responses:
        "200": {$ref: "#/components/responses/Service"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}/restart:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    post:
      summary: Replace its replicas one by one; for administrators
      responses:
        "200": {$ref: "#/components/responses/Service"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{name}/demand:
    parameters: [{$ref: "#/components/parameters/ServiceName"}]
    post:
      summary: Put a demand in place of the curve for a time; for administrators
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [gpus]
              properties:
                gpus: {type: [integer, "null"], minimum: 0, description: Null restores the curve}
                for:
                  type: [number, "null"]
                  description: Seconds, or null for no end; required with a number of GPUs
      responses:
        "200": {$ref: "#/components/responses/Service"}
        default: {$ref: "#/components/responses/Error"}

  /v1/shares:
    get:
      summary: Each account's budget and use
      responses:
        "200":
          description: The accounts, each before those under it
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Shares"}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets:
    get:
      summary: The cluster file with every change of a budget; whole only for an administrator
      responses:
        "200":
          description: Its keys are those of reference/cluster.md
          content:
            application/json:
              schema: {type: object, required: [accounts]}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets/log:
    get:
      summary: Each change of a budget, oldest first
      parameters:
        - {name: account, in: query, schema: {type: string}, example: root,
           description: Only this account and those below it}
      responses:
        "200":
          description: The changes
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/BudgetChange"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets/set:
    post:
      summary: Change an account; for the managers of one above it, and administrators
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BudgetTerms"}
      responses:
        "200": {$ref: "#/components/responses/BudgetChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets/add:
    post:
      summary: Add an account, or bring back one that was removed; likewise
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BudgetTerms"}
      responses:
        "200": {$ref: "#/components/responses/BudgetChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets/remove:
    post:
      summary: Close an account that has no jobs; likewise
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BudgetRequest"}
      responses:
        "200": {$ref: "#/components/responses/BudgetChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/budgets/cancel:
    post:
      summary: Withdraw the changes of a share that have not begun; likewise
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BudgetRequest"}
      responses:
        "200": {$ref: "#/components/responses/BudgetChanged"}
        default: {$ref: "#/components/responses/Error"}

  /v1/history:
    get:
      summary: Ended jobs as a workload for mete replay, without commands or environments
      x-socket-only: true
      parameters:
        - {name: from, in: query, schema: {type: number}, example: 0}
        - {name: to, in: query, schema: {type: number}, example: 4102444800}
        - {name: json, in: query, description: JSON in place of CSV, schema: {type: boolean}, example: 0}
      responses:
        "200":
          description: A workload, as reference/workloads.md describes. In JSON a row has its cells that are not blank.
          content:
            text/csv:
              schema: {type: string}
            application/json:
              schema: {type: array, items: {type: object, required: [id, submit, duration, gpus]}}
        default: {$ref: "#/components/responses/Error"}

  /v1/report:
    get:
      summary: GPU-hours budgeted, wanted, owed and got in a period, the four levels, and waits
      x-socket-only: true
      parameters:
        - {name: from, in: query, schema: {type: number}, example: 1700000000}
        - {name: to, in: query, schema: {type: number}, example: 4102444800}
        - name: by
          in: query
          description: One of account, user and domain; one of week, month and quarter; or one of each
          schema: {type: string}
          example: account,month
        - {name: depth, in: query, description: Folds deeper accounts into those at this depth, schema: {type: integer}, example: 1}
        - {name: mine, in: query, description: Only what is the caller's own, schema: {type: boolean}, example: 1}
      responses:
        "200":
          description: The figures that reference/results.md describes
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: {$ref: "#/components/responses/Error"}

  /v1/shadow:
    get:
      summary: What mete would have done in shadow mode, beside what Slurm did
      description: Refused with 409 until the daemon has seen a job in shadow mode.
      x-socket-only: true
      parameters:
        - {name: from, in: query, schema: {type: number}, example: 1700000000}
        - {name: to, in: query, schema: {type: number}, example: 4102444800}
      responses:
        "200":
          description: The scores that reference/results.md describes, of `recorded`, `slurm` and `mete`
          content:
            application/json:
              schema:
                type: object
                required: [input, cluster, period, assumptions, policies]
        default: {$ref: "#/components/responses/Error"}

  /v1/plan:
    get:
      summary: The coming day, as the scheduler means to spend it
      responses:
        "200":
          description: The plan, under the keys of `mete plan --json`
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Plan"}
        default: {$ref: "#/components/responses/Error"}

  /v1/activity:
    get:
      summary: GPUs held and waited for over the last day
      responses:
        "200":
          description: The means over each step
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Activity"}
        default: {$ref: "#/components/responses/Error"}

  /v1/plan/outline:
    get:
      summary: The coming day in sums, with one page of its jobs
      parameters:
        - {name: list, in: query, schema: {enum: [coming, running, left_out], default: coming}, example: running}
        - {name: search, in: query, schema: {type: string}, example: sleep}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}, example: 1}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 500, default: 50}, example: 1}
      responses:
        "200":
          description: The outline
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PlanOutline"}
        default: {$ref: "#/components/responses/Error"}

  /v1/usage:
    get:
      summary: Use against budget over a period, of the cluster or an account, and of one page of those below it
      description: Over more than 32 days, it uses the totals of the days that have them.
      parameters:
        - {name: from, in: query, schema: {type: string}, example: "2020-01-01", description: Unix seconds or a date}
        - {name: to, in: query, schema: {type: string}, example: "2999-01-01"}
        - {name: account, in: query, schema: {type: string}, example: root}
        - {name: depth, in: query, schema: {type: integer, minimum: 1}, example: 1,
           description: Lists the accounts at this depth in place of those below them}
        - {name: service, in: query, schema: {type: string}, example: chat}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}, example: 1,
           description: How many accounts to pass over}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 500, default: 50}, example: 1}
      responses:
        "200":
          description: The means over each of up to 144 steps
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
        default: {$ref: "#/components/responses/Error"}

  /v1/status:
    get:
      summary: The daemon's own state
      responses:
        "200":
          description: The state
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Error"}

  /v1/reload:
    post:
      summary: Read the cluster file again, or keep the old one if it is bad; for administrators
      responses:
        "200":
          description: Reloaded
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [notes]
                properties:
                  notes: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /v1/backup:
    post:
      summary: Write the store to a file, and answer when that is durable; for root and the daemon's user
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Backup"}
      responses:
        "200":
          description: It is written
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Backup"}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      summary: The dashboard
      responses:
        "200":
          description: A page that refreshes itself
          content:
            text/html:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The metrics that reference/daemon.md lists
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /health:
    get:
      summary: Whether the daemon can accept and schedule jobs; 503 if not
      responses:
        "200":
          description: It can
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status]
                properties:
                  status: {const: ok}
                  shadow: {const: true, description: Only while mete changes nothing in Slurm}
        default: {$ref: "#/components/responses/Error"}

components:
  parameters:
    Id:
      name: id
      in: path
      required: true
      description: >-
        A job's number, or ARRAY_INDEX for one task. To wait for jobs or to act on them, an array's
        number means every task.
      schema: {type: string, pattern: "^[0-9]+(_[0-9]+)?$"}
    ServiceName: {name: name, in: path, required: true, schema: {type: string}}

  responses:
    Service:
      description: The service
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Service"}
    Error:
      description: |
        - 400: the request is malformed, or asks for what cannot be
        - 403: the caller may not do this, or not on this address
        - 404, 405: there is no such job, service or route, or the route takes another method
        - 408, 413, 431: the request was too slow, its body too large, or its headers too large
        - 409: the job or node is not in a state that allows this
        - 411: the body came in chunks; it needs a Content-Length
        - 429: the user has too many jobs or connections
        - 503: the daemon has too many connections, or /health found a fault
        - 507: the store cannot be written, so nothing was accepted
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [error]
            properties:
              error: {type: string, description: "The cause and the cure, for a person"}
    Job:
      description: The job
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Changed:
      description: The jobs that were changed
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [ids]
            properties:
              ids: {type: array, items: {type: integer}}
              warnings: {type: array, items: {type: string}}
    ListChanged:
      description: The jobs that were changed, and each listed name that changed none
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [ids, refusals]
            properties:
              ids: {type: array, items: {type: integer}}
              warnings: {type: array, items: {type: string}}
              refusals:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [job, status, error]
                  properties:
                    job: {type: string}
                    status: {type: integer, description: As if it had been asked for alone}
                    error: {type: string}
    BudgetChanged:
      description: The line of the log, which is on disk; or what a dry run found
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/BudgetChange"
              - $ref: "#/components/schemas/BudgetTrial"
    NodesChanged:
      description: The nodes that were changed
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [nodes, drains]
            properties:
              nodes: {type: array, items: {type: string}}
              drains:
                description: Those that a drain has added, or that a resume has left
                $ref: "#/components/schemas/Drains"

  schemas:
    Bytes:
      description: A string, in base64 where it is not UTF-8
      oneOf:
        - {type: string}
        - type: object
          additionalProperties: false
          required: [base64]
          properties:
            base64: {type: string, contentEncoding: base64}
    BytesOrNull:
      oneOf: [{$ref: "#/components/schemas/Bytes"}, {type: "null"}]
    Time: {type: [number, "null"], description: Unix seconds}
    Duration: {type: [number, "null"], minimum: 0, description: Seconds}
    Span:
      oneOf: [{$ref: "#/components/schemas/Duration"}, {const: inf}]
    HostList: {type: string, description: "Such as gpu[01-04]; every node by default"}
    Means: {type: array, items: {type: number}}
    State:
      enum: [pending, running, stopping, completed, failed, cancelled, timeout, preempted, lost]
    Tasks:
      description: How many tasks are in each state; only where an array's number was asked about
      type: object
      propertyNames: {$ref: "#/components/schemas/State"}
      additionalProperties: {type: integer}
    JobList: {$ref: "#/components/schemas/Jobs", maxProperties: 1}
    Jobs:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {type: string}, examples: [["12", "13_4"]]}
    Update:
      description: >-
        Any keys of a Submission but array, hold, interactive, and those of its command, folder,
        environment and files. Null restores a default. reference/jobs.md says what can change when.
      type: object
      properties:
        extend: {$ref: "#/components/schemas/Span", description: To add to the time limit}
        next: {type: boolean, description: Raise its priority above its user's other waiting jobs}
    Drains:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [node, gpu, from, until, evict, reason, begun, runs]
        properties:
          node: {type: string}
          gpu: {type: [integer, "null"], description: Null for the whole node}
          from: {$ref: "#/components/schemas/Time", description: Null if it began at once}
          until: {$ref: "#/components/schemas/Time"}
          evict: {type: boolean}
          reason: {type: [string, "null"]}
          begun: {type: boolean}
          runs: {type: integer, description: How many are on what it drains}
    Shortage:
      description: What a waiting job lacks, if anything; only where one job was asked about
      type: array
      items:
        type: object
        additionalProperties: false
        required: [resource, needed, free]
        properties:
          resource: {enum: [gpus, cpus, memory]}
          needed: {type: integer, description: Memory is in MiB}
          free: {type: integer, description: On all the nodes in service that it may use}
    Backup:
      type: object
      additionalProperties: false
      required: [file]
      properties:
        file: {$ref: "#/components/schemas/Bytes", description: A whole path}
    Requeue:
      type: object
      properties:
        failed: {type: boolean, description: "Only those that are failed, timeout, preempted or lost"}
        hold: {type: boolean}
        environment:
          description: Used only if the job's own has been wiped, and only from its owner
          type: array
          items: {$ref: "#/components/schemas/Bytes"}
    Signal:
      type: object
      required: [signal]
      properties:
        signal: {type: integer, minimum: 1, maximum: 64}
        main: {type: boolean, description: Only to the job's first process}
        steps: {type: boolean, description: Only to what its srun has started; see reference/jobs.md}

    Submission:
      type: object
      description: >-
        Three keys more take objects. ulimits has soft limits, as in {"stack": 8388608, "core":
        "inf"}. variables are set over the environment at each start, to a string or to a fact such
        as {"from": "id"}. options has sbatch's options as typed, for the submit filter.
      patternProperties:
        "^(ulimits|variables|options)$": {type: object}
      additionalProperties: false
      required: [command]
      properties:
        command: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Bytes"}}
        folder: {$ref: "#/components/schemas/Bytes"}
        environment:
          description: Each is KEY=value. No route returns them.
          type: array
          items: {$ref: "#/components/schemas/Bytes"}
        umask: {type: integer}
        script: {$ref: "#/components/schemas/Bytes", description: Run in place of a word of command}
        script_word: {type: integer, description: "Which word that is, from 0"}
        append: {type: boolean, description: Its first run too keeps what its files hold}
        comment: {type: string}
        warning:
          description: Its signal comes this long before the time limit, and only to its steps
          $ref: "#/components/schemas/Span"
        warn_main: {type: boolean, description: To its first process instead}
        sweep: {type: integer, description: "The first job of its sweep, if that is another"}
        name: {type: string}
        account: {type: string}
        gpus: {type: integer, default: 1}
        most_gpus: {type: integer}
        gpu_milli: {type: integer, description: "The thousandths of its one GPU that would do"}
        elastic: {type: boolean, description: It may be restarted at any width up to most_gpus}
        class: {type: string, description: Elastic jobs of one class are taken to scale alike}
        widths: {type: string, description: "The only numbers of GPUs that it can run on, as in 2,4,8"}
        speedup_guess: {type: string, description: "How an elastic job may scale, as in amdahl:0.9"}
        gpu_type: {type: string}
        cpus: {type: integer}
        memory_mib: {type: integer}
        nodes: {type: integer}
        segment: {type: integer, description: Its nodes stay together in groups of this many}
        spread_segments: {type: boolean}
        consolidate_segments: {type: boolean}
        exclusive: {enum: [topo], description: It shares no block with another job}
        partition: {type: string}
        qos: {type: string}
        features: {type: string}
        time_limit: {$ref: "#/components/schemas/Span"}
        priority: {type: integer}
        kind: {enum: [training, batch-inference, quantization]}
        min_runtime: {$ref: "#/components/schemas/Span"}
        resumable: {type: boolean}
        retries: {type: integer, maximum: 100, description: How often it runs again after a failure}
        signal: {type: integer, description: The number of the signal that asks it to stop}
        grace: {$ref: "#/components/schemas/Span"}
        output:
          description: "A path that may hold %j, %A, %a, %x and %u; mete-%j.out by default"
          $ref: "#/components/schemas/Bytes"
        error: {$ref: "#/components/schemas/Bytes"}
        hold: {type: boolean}
        begin: {$ref: "#/components/schemas/Time"}
        dependency: {type: string, examples: ["afterok:1:2,afterany:3"]}
        array: {type: string, examples: ["0-9%2"]}
        interactive: {type: boolean, description: The job waits for mete run to attach}

    Job:
      description: >-
        Only its owner and administrators get command, folder, output, error, attach and remark.
      type: object
      additionalProperties: false
      required: [id, name, user, account, state, held, reason, gpus, priority, submitted, started,
                 ended, time_limit, min_runtime, resumable, protected_until, restarts, exit_code,
                 signal, idle, array, runs]
      properties:
        id: {type: integer}
        name: {type: string}
        user: {type: string}
        account: {type: string}
        state: {$ref: "#/components/schemas/State"}
        held: {type: boolean}
        reason: {type: [string, "null"], description: A key for why it waits}
        gpus: {type: number, description: A part of a split GPU is a fraction}
        priority: {type: integer}
        submitted: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        time_limit: {$ref: "#/components/schemas/Duration"}
        min_runtime: {$ref: "#/components/schemas/Duration"}
        resumable: {type: boolean}
        qos: {type: string, description: Absent if the job names none.}
        cpus: {type: integer, description: This and the next five are absent unless stated}
        memory_mib: {type: integer}
        partition: {type: string}
        dependency: {type: string}
        comment: {type: string}
        sweep: {type: integer}
        protected_until: {$ref: "#/components/schemas/Time"}
        restarts: {type: integer}
        retries: {type: integer, description: Absent if it has none}
        retried: {type: integer, description: How many of those it has used}
        ended_by: {type: [string, "null"], description: "A user, job 12, a service or a drain"}
        waits_for: {$ref: "#/components/schemas/Shortage"}
        resizes: {type: integer, description: How many of its restarts were for another width}
        least_gpus: {type: integer, description: "With a range, gpus is that of its last run"}
        most_gpus: {type: integer}
        elastic: {type: boolean}
        class: {type: [string, "null"]}
        widths: {type: [string, "null"]}
        speedup_guess: {type: [string, "null"]}
        speedup:
          type: [object, "null"]
          description: While an elastic job runs, what has been learned of its class
          required: [model, p, standard_error]
          properties:
            model: {type: string, enum: [amdahl, power]}
            p: {type: number}
            standard_error: {type: number}
        exit_code: {type: [integer, "null"]}
        signal: {type: [integer, "null"], description: The signal that ended it}
        gpu_milli: {type: integer, description: "If it asked for a part of a GPU, the thousandths"}
        idle: {type: [boolean, "null"], description: Whether its GPUs sit idle; null if unknown}
        array:
          type: [object, "null"]
          additionalProperties: false
          required: [id, index]
          properties:
            id: {type: integer}
            index: {type: integer}
        tasks: {$ref: "#/components/schemas/Tasks"}
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        command: {type: array, items: {$ref: "#/components/schemas/Bytes"}}
        folder: {$ref: "#/components/schemas/BytesOrNull"}
        output: {$ref: "#/components/schemas/BytesOrNull"}
        error: {$ref: "#/components/schemas/BytesOrNull"}
        attach: {$ref: "#/components/schemas/BytesOrNull"}
        remark:
          description: For its owner, why it ended or failed to start where the state does not say
          type: [string, "null"]

    Run:
      type: object
      additionalProperties: false
      required: [id, start, end, gpus, placement, outcome]
      properties:
        id: {type: integer}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        gpus: {type: number}
        placement: {type: string}
        outcome: {type: [string, "null"]}
        exit_code: {type: [integer, "null"]}
        stopped_by: {type: [string, "null"], description: Who or what asked for its stop}
        gpu_utilization: {type: [number, "null"], description: "The mean, in percent"}
        peak_memory_mib: {type: [integer, "null"]}
        peak_gpu_memory_mib: {type: [integer, "null"]}
        over_gpu_part: {type: boolean, description: It had more memory than its part of a split GPU}

    Why:
      type: object
      additionalProperties: false
      required: [id, state, reason, explanation, expected_start, order, advice]
      properties:
        id: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: [string, "null"], description: "A key, for programs"}
        explanation: {type: string, description: "A sentence, for people"}
        expected_start: {$ref: "#/components/schemas/Time"}
        order: {type: array, items: {type: string}, description: "The rules that decide a waiting job's place"}
        advice: {type: array, items: {type: string}}
        waits_for: {$ref: "#/components/schemas/Shortage"}
        tasks: {$ref: "#/components/schemas/Tasks"}

    Service:
      type: object
      additionalProperties: false
      required: [name, priority, account, replica_gpus, peak_gpus, forecast_gpus, demand_gpus,
                 correction, wanted_gpus, held_gpus, ready_gpus, endpoints, replicas, failures,
                 last_failure, traffic, restart]
      properties:
        name: {type: string}
        priority: {type: integer}
        account: {type: [string, "null"]}
        replica_gpus: {type: integer}
        peak_gpus: {type: integer}
        forecast_gpus: {type: integer, description: What the curve says now; or the traffic and its margin}
        demand_gpus: {type: integer, description: "The same with no margin, or the correction"}
        correction:
          type: [object, "null"]
          additionalProperties: false
          required: [gpus, until]
          properties:
            gpus: {type: integer}
            until: {type: [number, "null"]}
        wanted_gpus: {type: integer, description: In whole replicas and with those needed soon}
        held_gpus: {type: integer}
        ready_gpus: {type: integer}
        endpoints:
          description: NODE:PORT of each replica that is ready
          type: array
          items: {type: string}
        replicas:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [run, state, started, placement, port, outdated]
            properties:
              run: {type: integer}
              state: {enum: [warming, ready, unready, stopping]}
              started: {type: number}
              placement: {type: string}
              port: {type: [integer, "null"]}
              outdated: {type: boolean, description: It is to be replaced}
        traffic:
          description: Null for a service that follows a curve
          type: [object, "null"]
          additionalProperties: false
          required: [rate, read_at, stale, fault]
          properties:
            rate: {type: [number, "null"], description: The latest reading}
            read_at: {$ref: "#/components/schemas/Time"}
            stale: {type: boolean, description: "Readings have stopped, or make no sense"}
            fault: {type: [string, "null"], description: Why; given to administrators only}
        restart:
          description: Null unless replicas are being replaced
          type: [object, "null"]
          additionalProperties: false
          required: [outdated, waiting]
          properties:
            outdated: {type: integer}
            waiting: {type: boolean, description: No successor can be started now}
        failures: {type: integer, description: Since the daemon started or reloaded}
        last_failure: {type: [string, "null"], description: Given to administrators only}

    Node:
      type: object
      additionalProperties: false
      required: [name, state, reason, cpus, memory_mib, gpus]
      properties:
        name: {type: string}
        state: {enum: [up, drained, evicting, down]}
        reason: {type: [string, "null"]}
        cpus: {type: [integer, "null"]}
        memory_mib: {type: [integer, "null"]}
        gpus: {type: array, items: {$ref: "#/components/schemas/Gpu"}}
        drains: {$ref: "#/components/schemas/Drains"}

    Gpu:
      type: object
      additionalProperties: false
      required: [index, device, type, uuid, job, service, utilization, reason, foreign]
      properties:
        index: {type: integer}
        type: {type: [string, "null"]}
        uuid: {type: [string, "null"]}
        device: {type: [string, "null"], description: "What the machine calls it, if not its index"}
        reason: {type: [string, "null"], description: Why it is drained}
        job: {type: [integer, "null"]}
        service: {type: [string, "null"]}
        ways: {type: [integer, "null"], description: It is one of this many parts of its device}
        utilization: {type: [number, "null"], description: Percent}
        foreign:
          description: Processes on it that are no part of a job that was given it
          type: array
          items:
            type: object
            additionalProperties: false
            required: [pid, user]
            properties:
              pid: {type: integer}
              user: {type: [string, "null"]}
              job: {type: integer, description: The job that it is part of}

    BudgetRequest:
      type: object
      required: [account]
      properties:
        account: {type: string, examples: [vision/a1]}
        reason: {type: string, maxLength: 1000}
        dry_run: {type: boolean, description: "Change nothing, and replay the last window"}
        credential:
          type: string
          description: >-
            On the address of `--listen`, under Slurm: what munge_encode() makes of the path, a
            newline, and this body without its credential
    BudgetTerms:
      description: Null removes a setting. `from` and `until` are those of the share.
      allOf: [{$ref: "#/components/schemas/BudgetRequest"}]
      properties:
        share: {type: number, minimum: 0}
        from: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        allocation:
          type: [object, "null"]
          additionalProperties: false
          required: [gpu_hours]
          properties:
            gpu_hours: {type: number, minimum: 0}
            from: {$ref: "#/components/schemas/Time"}
            until: {$ref: "#/components/schemas/Time"}
        max_gpus: {type: [integer, "null"]}
        max_gpus_per_user: {type: [integer, "null"]}
        max_priority: {type: [integer, "null"]}
        managers: {type: [array, "null"], items: {type: string}}
        users: {type: [array, "null"], items: {type: string}}
        groups: {type: [array, "null"], items: {type: string}}
    BudgetChange:
      type: object
      additionalProperties: false
      required: [at, user, action, account, reason, change, was]
      properties:
        at: {$ref: "#/components/schemas/Time"}
        user: {type: [string, "null"], description: Null for an edit of the cluster file}
        action: {enum: [set, add, remove, cancel, override]}
        account: {type: string}
        reason: {type: [string, "null"]}
        change: {type: object, description: Keys of BudgetTerms}
        was: {type: object, description: What they replaced}
        fraction: {type: number, description: "In an answer: its part of the cluster from then"}
        notes: {type: array, items: {type: string}}
    BudgetTrial:
      type: object
      additionalProperties: false
      required: [from, until, accounts, notes]
      properties:
        from: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        notes: {type: array, items: {type: string}}
        accounts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [path, before, after]
            properties:
              path: {type: string}
              before: {$ref: "#/components/schemas/TrialResult"}
              after: {$ref: "#/components/schemas/TrialResult"}
    TrialResult:
      type: object
      additionalProperties: false
      required: [fraction, gpu_hours, mean_wait_s]
      properties:
        fraction: {type: number}
        gpu_hours: {type: number}
        mean_wait_s: {$ref: "#/components/schemas/Duration"}

    Shares:
      type: object
      additionalProperties: false
      required: [window, accounts]
      properties:
        window: {$ref: "#/components/schemas/Duration"}
        accounts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [path, depth, share, fraction, gpu_hours, unallocated_gpu_hours,
                       used_fraction, running_gpus, waiting_gpus, waiting_jobs]
            properties:
              path: {type: string}
              depth: {type: integer}
              share: {type: number, description: Its weight among its siblings}
              fraction: {type: number, description: Its part of the cluster}
              gpu_hours: {type: number, description: Charged within the window}
              unallocated_gpu_hours: {type: number, description: Used without a charge}
              used_fraction: {type: [number, "null"]}
              running_gpus: {type: number}
              waiting_gpus: {type: number}
              waiting_jobs: {type: integer}
              changes:
                description: The dated shares that hold now, or are to come
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [share]
                  properties:
                    share: {type: number}
                    from: {$ref: "#/components/schemas/Time"}
                    until: {$ref: "#/components/schemas/Time"}
              allocation:
                type: object
                additionalProperties: false
                required: [gpu_hours, from, until, used, balance, runs_out]
                properties:
                  gpu_hours: {type: number}
                  from: {$ref: "#/components/schemas/Time"}
                  until: {$ref: "#/components/schemas/Time"}
                  used: {type: number}
                  balance: {type: number}
                  runs_out:
                    $ref: "#/components/schemas/Time"
                    description: At its mean pace; null if it has ended, or will lapse first

    PlanScores:
      description: Amounts are in GPU-steps
      type: object
      required: [policy, value, utilization, jobs_finished, jobs_left_out, unmet_demand, held_idle, gap]
      properties:
        policy: {enum: [mete, fifo]}
        value: {type: number}
        utilization: {type: number}
        jobs_finished: {type: integer}
        jobs_left_out: {type: integer}
        unmet_demand: {type: integer}
        held_idle: {type: integer}
        gap: {type: number, description: The part of the upper bound that is not reached}

    PlannedJob:
      type: object
      required: [name, id, label, user, account, priority]
      properties:
        name: {type: string, description: Its label if it has none}
        id: {type: integer}
        label: {type: string, description: "Its id, or ARRAY_INDEX for a task"}
        user: {type: string}
        account: {type: string}
        priority: {type: integer}

    Plan:
      allOf: [{$ref: "#/components/schemas/PlanScores"}]
      unevaluatedProperties: false
      required: [upper_bound, fifo, from, until, step, steps, gpus, services, jobs, left_out]
      properties:
        upper_bound: {type: number}
        fifo: {$ref: "#/components/schemas/PlanScores"}
        from: {type: number, description: The present}
        until: {type: number, description: "A day later, or sooner on a very busy cluster"}
        step: {$ref: "#/components/schemas/Duration"}
        steps: {type: integer}
        gpus: {type: integer}
        services:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, served, unmet_demand, held_idle, value, gpus]
            properties:
              name: {type: string}
              served: {type: integer}
              unmet_demand: {type: integer}
              held_idle: {type: integer}
              value: {type: number}
              gpus: {type: array, items: {type: integer}, description: What it holds in each step}
        jobs:
          description: The present runs, and then the coming ones in order. A job may have several.
          type: array
          items:
            allOf: [{$ref: "#/components/schemas/PlannedJob"}]
            unevaluatedProperties: false
            required: [start, end, gpus, value, from, until, running, predicted]
            properties:
              start: {type: integer, description: Its first step}
              end: {type: integer, description: The step after its last within the plan}
              gpus: {type: integer}
              value: {type: number}
              from: {type: number, description: When it starts or started}
              until: {type: number, description: "When it ends, which may be beyond the plan"}
              running: {type: boolean}
              predicted: {type: boolean, description: "It has no time limit, so its end is a guess"}
        left_out:
          description: Up to 1,000 of the jobs that do not start within the plan
          type: array
          items:
            allOf: [{$ref: "#/components/schemas/PlannedJob"}]
            unevaluatedProperties: false
            required: [cause, reason]
            properties:
              cause: {enum: [arrives_too_late, services, nodes, other_jobs]}
              reason: {type: string}

    Activity:
      type: object
      additionalProperties: false
      required: [step, times, held_gpus, waiting_gpus, accounts]
      properties:
        step: {$ref: "#/components/schemas/Duration"}
        times: {type: array, items: {type: number}, description: When each step begins}
        held_gpus: {$ref: "#/components/schemas/Means"}
        waiting_gpus: {$ref: "#/components/schemas/Means"}
        accounts:
          description: The GPUs that each account held, by its path
          type: object
          additionalProperties: {$ref: "#/components/schemas/Means"}
        targets: {$ref: "#/components/schemas/Targets"}

    Queue:
      type: object
      additionalProperties: false
      required: [rows, more, jobs]
      properties:
        more: {type: boolean, description: There is a later page}
        jobs: {type: [integer, "null"], description: On all pages; ended jobs are not counted}
        rows:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [job, jobs, explanation, place, expected_start]
            properties:
              job: {$ref: "#/components/schemas/Job", description: Without what only its owner sees}
              jobs: {type: integer, description: How many tasks the row stands for}
              explanation: {type: string}
              place: {type: [integer, "null"], description: "Among the next 1,000 jobs that are expected to start"}
              expected_start: {$ref: "#/components/schemas/Time"}

    Gpus:
      type: object
      additionalProperties: false
      required: [gpus, found, nodes, jobs]
      properties:
        gpus:
          description: Those of the whole cluster that are held, foreign, unavailable and free
          type: object
          additionalProperties: {type: number}
        found: {type: integer, description: The nodes on all pages}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        jobs:
          description: Those on the page's nodes, by id
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            required: [label, name, user, account, account_number, idle]
            properties:
              label: {type: string, description: "12, or 12_3 for a task"}
              name: {type: string}
              user: {type: string}
              account: {type: string}
              account_number: {type: integer, description: To choose a colour by; a reload may change it}
              idle: {type: boolean}

    PlanOutline:
      type: object
      additionalProperties: false
      required: [from, to, step, jobs_finished, jobs_left_out, running_gpus, coming_gpus, service_gpus, found, jobs]
      properties:
        from: {type: number}
        to: {type: number}
        step: {type: number}
        jobs_finished: {type: integer}
        jobs_left_out: {type: integer}
        running_gpus: {$ref: "#/components/schemas/Means"}
        coming_gpus: {$ref: "#/components/schemas/Means"}
        service_gpus: {$ref: "#/components/schemas/Means"}
        found: {type: integer, description: On all pages}
        jobs: {type: array, items: {$ref: "#/components/schemas/PlannedJob"}, description: As in a Plan's jobs or left_out}

    ServiceWhy:
      type: object
      additionalProperties: false
      required: [short_gpus, causes, until]
      properties:
        short_gpus: {type: integer}
        causes: {type: array, items: {type: string}}
        until: {$ref: "#/components/schemas/Time"}

    Usage:
      type: object
      additionalProperties: false
      required: [from, to, step, notes, whole, found, accounts]
      properties:
        from: {type: number}
        to: {type: number}
        step: {type: number, description: In seconds; the last may be shorter}
        notes: {type: array, items: {type: string}}
        whole: {$ref: "#/components/schemas/AccountUsage"}
        found: {type: integer, description: The accounts on all pages}
        accounts:
          description: Those furthest over their budgets first
          type: array
          items: {$ref: "#/components/schemas/AccountUsage"}
        service:
          description: Its demand_gpus, held_gpus and ready_gpus
          type: object
          additionalProperties: {$ref: "#/components/schemas/Means"}
        targets: {$ref: "#/components/schemas/Targets"}

    AccountUsage:
      type: object
      additionalProperties: false
      required: [report, unallocated_gpu_hours, held_gpus, wanted_gpus, budget_gpus]
      properties:
        report: {anyOf: [{$ref: "#/components/schemas/ReportRow"}, {type: "null"}]}
        unallocated_gpu_hours: {type: number}
        held_gpus: {$ref: "#/components/schemas/Means"}
        wanted_gpus: {$ref: "#/components/schemas/Means"}
        budget_gpus: {$ref: "#/components/schemas/Means"}

    Targets:
      description: Each domain's shares over time; only where the site has targets
      type: object
      additionalProperties: false
      required: [from, to, step, dated, domains]
      properties:
        from: {type: number}
        to: {type: number}
        step: {type: number, description: In seconds; the last may be shorter}
        dated: {type: boolean}
        domains:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, target, demand, received]
            properties:
              name: {type: string}
              target: {type: number}
              demand: {$ref: "#/components/schemas/Means"}
              received: {$ref: "#/components/schemas/Means"}

    Report:
      type: object
      additionalProperties: false
      required: [by, from, to, dated, rows, total, services, idle_users, idle_jobs]
      properties:
        by: {type: string}
        from: {type: number}
        to: {type: number}
        dated: {type: boolean}
        zone: {type: string, description: The time zone of the calendar}
        gpus: {type: integer, description: The size of the cluster}
        notes: {type: array, items: {type: string}}
        source: {type: string, description: Added by `mete report`}
        simulated: {type: boolean, description: Added by `mete report`; true with --schedule}
        rows: {type: array, items: {$ref: "#/components/schemas/ReportRow"}}
        name_totals:
          description: Where the rows are pairs, a row for each name over the whole period
          type: array
          items: {$ref: "#/components/schemas/ReportRow"}
        period_totals:
          description: Where the rows are pairs, a row for each week, month or quarter
          type: array
          items: {$ref: "#/components/schemas/ReportRow"}
        total: {$ref: "#/components/schemas/ReportRow"}
        reader: {type: string, description: The user to whom `mine` narrowed it}
        services: {type: array, items: {$ref: "#/components/schemas/ReportService"}}
        idle_users: {type: array, items: {$ref: "#/components/schemas/IdleUse"}}
        idle_jobs: {type: array, items: {$ref: "#/components/schemas/IdleUse"}}
        targets: {$ref: "#/components/schemas/Targets"}

    ReportService:
      type: object
      additionalProperties: false
      required: [name, account, demand_gpu_hours, held_gpu_hours, shortfall_gpu_hours, unmet_demand]
      properties:
        name: {type: string}
        account: {type: [string, "null"]}
        period: {type: string}
        from: {type: number}
        to: {type: number}
        demand_gpu_hours: {type: number}
        held_gpu_hours: {type: number}
        shortfall_gpu_hours: {type: number}
        unmet_demand: {type: [number, "null"]}

    IdleUse:
      type: object
      additionalProperties: false
      required: [user, measured_gpu_hours, idle_gpu_hours, utilization]
      properties:
        job: {type: string}
        user: {type: [string, "null"]}
        account: {type: [string, "null"], description: A job's}
        measured_gpu_hours: {type: number}
        idle_gpu_hours: {type: number}
        utilization: {type: number}

    ReportRow:
      type: object
      additionalProperties: false
      required: [name, gpu_hours, share, owed_gpu_hours, delivered_gpu_hours, owed_delivered, jobs, total_wait_s, wait_s]
      properties:
        name: {type: string}
        gpu_hours: {type: number}
        share: {type: [number, "null"]}
        owed_gpu_hours: {type: [number, "null"]}
        delivered_gpu_hours: {type: [number, "null"]}
        owed_delivered: {type: [number, "null"]}
        period: {type: string, description: "Its week, month or quarter, as in 2024-W09, 2024-03 or 2024-Q1"}
        from: {type: number, description: Where that begins within the report's period}
        to: {type: number}
        budget: {type: [number, "null"]}
        target: {type: [number, "null"]}
        budget_gpu_hours: {type: [number, "null"]}
        wanted_gpu_hours: {type: [number, "null"]}
        availability: {type: [number, "null"]}
        occupancy: {type: [number, "null"]}
        impact: {type: [number, "null"]}
        utilization: {type: [number, "null"]}
        measured_gpu_hours: {type: number}
        idle_gpu_hours: {type: [number, "null"]}
        shortfall_gpu_hours: {type: [number, "null"]}
        jobs: {type: integer}
        longest_wait_job: {type: string, description: "For a log or a schedule, the job that was queued longest"}
        total_wait_s:
          type: [object, "null"]
          description: The mean, p50, p90, p99 and max of all the time queued, between runs too
          additionalProperties: {type: number}
        wait_s:
          type: [object, "null"]
          description: The same for the wait until the first start
          additionalProperties: {type: number}

    Status:
      type: object
      additionalProperties: false
      required: [version, engine, started, now, gpus, jobs, counters, store_full, last_pass_seconds]
      properties:
        version: {type: string}
        engine: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        now: {$ref: "#/components/schemas/Time"}
        gpus: {type: integer}
        jobs:
          type: object
          propertyNames: {$ref: "#/components/schemas/State"}
          additionalProperties: {type: integer}
        counters:
          description: Counted since the daemon started
          type: object
          additionalProperties: false
          required: [submitted, started, preempted, completed, failed, passes, commits]
          properties:
            submitted: {type: integer}
            started: {type: integer}
            preempted: {type: integer}
            completed: {type: integer}
            failed: {type: integer}
            passes: {type: integer}
            commits: {type: integer}
        store_full: {type: boolean}
        last_pass_seconds: {$ref: "#/components/schemas/Duration"}
        survey:
          description: With Slurm, how the reading of its queue is going
          type: object
          additionalProperties: false
          required: [count, at, stale, shadow, reading_seconds, own_seconds]
          properties:
            count: {type: integer}
            at: {type: [number, "null"], description: When it was last read}
            stale: {type: boolean, description: "That was over 20 s ago, beyond twice what a reading takes"}
            shadow: {type: boolean, description: Nothing in Slurm is being changed}
            reading_seconds: {type: number, description: "Of the last cycle, spent reading Slurm"}
            own_seconds: {type: number, description: "Of the last cycle, spent in mete"}
