-- Returns the time in microseconds. It is a script with keys so that a user who may not run one,
-- or a Cluster behind a plain URL, shows at start-up.

--#include clock.lua

return now
