// The part of the kernel language that is the same on every API.
#define LOCAL_INDEX (LOCAL_Y * GROUP_WIDTH + LOCAL_X)
#define GROUP_INDEX (GROUP_Y * GROUPS_X + GROUP_X)
#define GLOBAL_X (GROUP_X * GROUP_WIDTH + LOCAL_X)
#define GLOBAL_Y (GROUP_Y * GROUP_HEIGHT + LOCAL_Y)
#define LINEAR_INDEX (GROUP_INDEX * GROUP_WIDTH * GROUP_HEIGHT + LOCAL_INDEX)
