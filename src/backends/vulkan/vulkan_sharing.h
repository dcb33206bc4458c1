// How memory and semaphores are exported: as file descriptors, or on Windows as NT handles. The two sets of
// extensions differ only in their names, their constants and the type of the handle.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

namespace pixmoor::backend::vulkan::sharing {

#ifdef _WIN32
using Handle = std::intptr_t;
constexpr const char* memory_extension = "VK_KHR_external_memory_win32";
constexpr const char* memory_function = "vkGetMemoryWin32HandleKHR";
constexpr auto memory_request = VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR;
constexpr auto memory_type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT;
constexpr const char* semaphore_extension = "VK_KHR_external_semaphore_win32";
constexpr const char* semaphore_function = "vkGetSemaphoreWin32HandleKHR";
constexpr auto semaphore_request = VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR;
constexpr auto semaphore_type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32_BIT;
#else
using Handle = int;
constexpr const char* memory_extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
constexpr const char* memory_function = "vkGetMemoryFdKHR";
constexpr auto memory_request = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR;
constexpr auto memory_type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr const char* semaphore_extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
constexpr const char* semaphore_function = "vkGetSemaphoreFdKHR";
constexpr auto semaphore_request = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR;
constexpr auto semaphore_type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
#endif

// The requests for NT handles are laid out as those for descriptors.
using ExportMemory = VkResult(VKAPI_PTR*)(VkDevice, const VkMemoryGetFdInfoKHR*, Handle*);
using ExportSemaphore = VkResult(VKAPI_PTR*)(VkDevice, const VkSemaphoreGetFdInfoKHR*, Handle*);

}  // namespace pixmoor::backend::vulkan::sharing
