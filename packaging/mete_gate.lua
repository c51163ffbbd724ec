-- mete's gate: holds each job of a managed partition until mete starts it.
--
-- job_submit.lua shows how to call it. The daemon lists the managed partitions in the file "gate"
-- in its state folder. While that file is missing the gate is open, and holds nothing.
--
-- Other lines of that file have a blank:
--
--     until TIME     the daemon may be taken to be alive until then
--     waiting none   no job is waiting for room
--     capped NAME    mete has a cap on this account; * stands for all

local ARRIVING, ARRIVED = "mete: it is arriving", "mete: it has just arrived"
local ADMIN_HELD = "mete: it waits because an administrator holds it"
local NEVER_MET = "mete: it waits because its dependency can never be met"
local LEFT = "mete: left to Slurm"
local PINNED, REQUEUE = "mete:pinned", "mete:requeue"
local NOTE_REQUEUE, NOTE_BEGIN, NOTE_TASKS = ";Requeue=1", ";StartTime=uts", ";Tasks="

-- mete owns the real hold, so an owner's hold is a begin time this far off.
local OWNER_HOLD = 10 * 365 * 24 * 3600

-- In seconds, the time that mete has to hold a job that has just arrived, or been released. mete
-- knows the first by its length, which may be short by the slack.
local ARRIVAL_DELAY, ARRIVAL_SLACK, RELEASE_DELAY = 60, 5, 120

-- A job's state is in the lowest byte, below its flags.
local PENDING, STATE_FLAGS = 0, 256

-- "Job can not be altered now, try again later", for which Slurm 22.05 gives Lua no name.
local TRY_AGAIN = 2020

local function starts_with(text, prefix)
    return text ~= nil and text:sub(1, #prefix) == prefix
end

-- The set of the file's lines, and whether the daemon is alive; or nil while the gate is open.
local function read_gate(state_folder)
    local file = io.open(state_folder .. "/gate")
    if not file then
        return nil
    end
    local lines, alive = {}, false
    for line in file:lines() do
        lines[line] = true
        alive = alive or os.time() <= (tonumber(line:match("^until (%d+)$") or "") or 0)
    end
    file:close()
    return lines, alive
end

local function names_any(list, managed)
    for name in (list or ""):gmatch("[^,]+") do
        if managed[name] then
            return true
        end
    end
    return false
end

local function default_partition(partitions)
    for _, partition in pairs(partitions) do
        if partition.flag_default == 1 then
            return partition.name
        end
    end
    return nil
end

local function refuse(message)
    slurm.log_user("%s", "mete: " .. message)
    return slurm.ESLURM_ACCESS_DENIED
end

-- srun --immediate cannot wait for mete, so it goes ahead only if it could pass nobody.
local function submit_immediate(lines, alive, job)
    local account = job.account or job.default_account or ""
    if not alive or not lines["waiting none"] or lines["capped *"] or
        lines["capped " .. account] then
        return refuse("this job must take its turn; allow time for that, as in --immediate=10")
    end
    job.admin_comment = PINNED
    return slurm.SUCCESS
end

local function submit(lines, alive, job, partitions)
    if not names_any(job.partition or default_partition(partitions), lines) then
        return slurm.SUCCESS
    end
    -- Slurm refuses every change to a scrontab job, so nobody could ever release it.
    if job.cron_job then
        job.admin_comment = LEFT .. ", because it comes from scrontab"
        return slurm.SUCCESS
    end
    if job.immediate == 1 then
        return submit_immediate(lines, alive, job)
    end
    local now, begin = os.time(), job.begin_time or 0
    local notes = job.requeue == 1 and NOTE_REQUEUE or ""
    if begin > now then
        notes = notes .. NOTE_BEGIN .. string.format("%d", begin)
    end
    -- Slurm does not ask whether a held job could ever run, so it would accept what it should
    -- refuse. A daemon that is alive is therefore left to hold the job, before a delay is over.
    if alive and job.priority ~= 0 then
        job.begin_time = math.max(begin, now + ARRIVAL_DELAY)
        job.admin_comment = ARRIVING .. notes
        return slurm.SUCCESS
    end
    if job.priority == 0 then
        job.begin_time = now + OWNER_HOLD
    end
    -- Slurm lists a job of one task like one that states none, which mete might give several nodes.
    if job.script and job.num_tasks == 1 and job.max_nodes == slurm.NO_VAL and
        job.ntasks_per_node == slurm.NO_VAL16 then
        job.max_nodes = 1
    end
    job.priority = 0
    job.admin_comment = ARRIVED .. notes
    return slurm.SUCCESS
end

-- The begin time that a job's owner gave it, or the present if that is later.
local function own_begin(record)
    return math.max(os.time(), tonumber(record.admin_comment:match(NOTE_BEGIN .. "(%d+)") or 0))
end

local function has_run(mark)
    return starts_with(mark, PINNED) or starts_with(mark, REQUEUE)
end

-- Keeps a new begin time from looking like the delay of an arrival.
local function distinguish_begin(change, record)
    local delay = change.begin_time - record.submit_time
    if change.begin_time > os.time() and delay >= ARRIVAL_DELAY - ARRIVAL_SLACK and
        delay <= ARRIVAL_DELAY then
        change.begin_time = record.submit_time + ARRIVAL_DELAY + 1
    end
end

-- mete's own orders come this way too.
local function modify_as_root(change, record)
    local mark = record.admin_comment
    -- An administrator has held it first, and mete's hold would make that a user's.
    if starts_with(mark, ARRIVING) and record.priority == 0 and change.priority == 0 then
        return TRY_AGAIN
    end
    -- Slurm calls every hold on such a job an administrator's, so only the mark can show a real one.
    if starts_with(mark, NEVER_MET) and change.priority == 0 then
        change.admin_comment = ADMIN_HELD .. mark:sub(#NEVER_MET + 1)
    end
    if change.priority == slurm.INFINITE and not has_run(mark) then
        change.begin_time = own_begin(record)
    end
    return slurm.SUCCESS
end

-- Slurm lets only operators and coordinators change another's job, and tells them apart later. An
-- operator's hold becomes an administrator's, and a coordinator's is like the owner's.
local function modify_hold_of_another(change, record)
    change.begin_time = change.priority == 0 and os.time() + OWNER_HOLD or
        math.max(own_begin(record), os.time() + RELEASE_DELAY)
    return slurm.SUCCESS
end

local function modify_as_owner(change, record)
    local mark, held = record.admin_comment, record.priority == 0
    -- A job that has come back from a run bears one of these marks while Slurm holds it.
    if change.priority == slurm.INFINITE and has_run(mark) then
        change.begin_time = os.time() + RELEASE_DELAY
        return slurm.SUCCESS
    end
    if change.priority == slurm.INFINITE and starts_with(mark, ADMIN_HELD) then
        return refuse("an administrator holds this job")
    end
    local moves_begin = change.begin_time ~= 0
    if change.priority == 0 then
        change.begin_time = os.time() + OWNER_HOLD
    elseif change.priority == slurm.INFINITE then
        -- Only its delay keeps an arriving job from starting.
        local least = held and 0 or record.submit_time + ARRIVAL_DELAY
        change.begin_time = math.max(own_begin(record), least)
    end
    change.priority = moves_begin and not held and 0 or slurm.NO_VAL
    return slurm.SUCCESS
end

local function modify(managed, change, record, uid)
    local mark, waits = record.admin_comment, record.job_state % STATE_FLAGS == PENDING
    if not starts_with(mark, "mete:") or starts_with(mark, LEFT) then
        if uid ~= 0 and names_any(change.partition, managed) and
            not names_any(record.partition, managed) then
            return refuse("a job cannot be moved into this partition; submit it there")
        end
        return slurm.SUCCESS
    end
    if not waits then
        if uid ~= 0 and change.priority == 0 then
            return refuse("a running job cannot be held; use scontrol requeuehold")
        end
        return slurm.SUCCESS
    end
    distinguish_begin(change, record)
    if uid == 0 then
        return modify_as_root(change, record)
    end
    if record.priority ~= 0 and not starts_with(mark, ARRIVING) then
        slurm.log_user("%s", "mete: the job is being started")
        return TRY_AGAIN
    end
    -- In Slurm 22.05 a new nice value lifts any hold.
    if change.nice ~= slurm.NO_VAL then
        return refuse("nice has no effect here; write priority=1 to 10 in the comment")
    end
    if uid ~= record.user_id and (change.priority == 0 or change.priority == slurm.INFINITE) then
        return modify_hold_of_another(change, record)
    end
    return modify_as_owner(change, record)
end

-- Before 25.05, Slurm miscounts the tasks of --ntasks-per-gpu at any change that does not state them.
local function keep_tasks(change, record)
    local note = "^mete:.*" .. NOTE_TASKS .. "(%d+)"
    local tasks = (change.admin_comment or ""):match(note) or (record.admin_comment or ""):match(note)
    local resizes = change.num_tasks ~= slurm.NO_VAL or change.min_nodes ~= slurm.NO_VAL or
        change.tres_per_job or change.tres_per_node
    if tasks and not resizes and record.job_state % STATE_FLAGS == PENDING then
        change.num_tasks = tonumber(tasks)
    end
end

-- Returns two functions that take the arguments of slurm_job_submit and slurm_job_modify.
return function(state_folder)
    local gate = {}

    function gate.submit(job, partitions, _)
        local lines, alive = read_gate(state_folder)
        return lines and submit(lines, alive, job, partitions) or slurm.SUCCESS
    end

    function gate.modify(change, record, _, uid)
        keep_tasks(change, record)
        local lines = read_gate(state_folder)
        return lines and modify(lines, change, record, uid) or slurm.SUCCESS
    end

    return gate
end
