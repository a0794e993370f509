"""Runs the fixed module on a Vulkan device, in a child process because a driver may crash."""

from contextlib import ExitStack
from typing import Any

import vulkan as vk

from clfixer.replay.dispatch import Binding, Descriptor, Dispatch, Step
from clfixer.replay.images import Sampler
from clfixer.replay.launch import Buffer, CannotRun, Image, whole_words
from clfixer.replay.vulkan_images import Images

_VERSION_1_2 = vk.VK_MAKE_VERSION(1, 2, 0)
_CPU = vk.VK_PHYSICAL_DEVICE_TYPE_CPU
_COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_DESCRIPTOR_TYPES = {each: getattr(vk, f"VK_DESCRIPTOR_TYPE_{each.name}") for each in Descriptor}
_BUFFER_USES = (
    "STORAGE_BUFFER UNIFORM_BUFFER STORAGE_TEXEL_BUFFER UNIFORM_TEXEL_BUFFER TRANSFER_SRC TRANSFER_DST"
)
_BUFFER_USAGE = sum(getattr(vk, f"VK_BUFFER_USAGE_{use}_BIT") for use in _BUFFER_USES.split())


class Device:
    def __init__(self, wanted: str | None) -> None:
        """By default lavapipe: on the GPU that drives the screen, a kernel that hangs takes that with it."""
        application = vk.VkApplicationInfo(apiVersion=_VERSION_1_2)
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        devices = vk.vkEnumeratePhysicalDevices(instance)
        found = {each: vk.vkGetPhysicalDeviceProperties(each) for each in devices}
        named = [each for each in found if (wanted or "").lower() in found[each].deviceName.lower()]
        usable = [each for each in named if found[each].apiVersion >= _VERSION_1_2]
        if not usable:
            names = ", ".join(properties.deviceName for properties in found.values()) or "none"
            asked = f" matches {wanted!r}" if wanted else ""
            raise CannotRun(f"no device of Vulkan 1.2{asked} (installed: {names})")
        self._physical = max(usable, key=lambda each: found[each].deviceType == _CPU)
        self._properties = found[self._physical]
        self._open()

    def name(self) -> str:
        driver = vk.VkPhysicalDeviceDriverProperties()
        properties = vk.VkPhysicalDeviceProperties2(pNext=driver)
        vk.vkGetPhysicalDeviceProperties2(self._physical, properties)
        return f"{self._properties.deviceName}, {vk.ffi.string(driver.driverInfo).decode()}"

    def run(self, dispatch: Dispatch) -> list[bytes]:
        """The memories afterwards."""
        with ExitStack() as self._cleanup:
            commands, views = self._prepare(dispatch)
            self._submit(commands)
            return [view[: len(data)] for view, data in zip(views, dispatch.memories, strict=True)]

    def _prepare(self, dispatch: Dispatch) -> tuple[Any, list[Any]]:
        """A command buffer, and a view of each memory."""
        self._check_limits(dispatch)
        made = [self._buffer(data) for data in dispatch.memories]
        pool = self._create("CommandPool", queueFamilyIndex=self._family)
        description = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self._device, description)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        self._record(commands, dispatch, [buffer for buffer, _ in made])
        written = vk.VkMemoryBarrier(
            srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT
        )
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, vk.VK_PIPELINE_STAGE_HOST_BIT
        vk.vkCmdPipelineBarrier(commands, *stages, 0, 1, [written], 0, None, 0, None)
        vk.vkEndCommandBuffer(commands)
        return commands, [view for _, view in made]

    def _open(self) -> None:
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(self._physical)
        self._family = next(n for n, each in enumerate(families) if each.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
        # Enable every feature of the device. The compile test has ruled out those that the target lacks.
        of_1_2 = vk.VkPhysicalDeviceVulkan12Features()
        of_1_1 = vk.VkPhysicalDeviceVulkan11Features(pNext=of_1_2)
        features = vk.VkPhysicalDeviceFeatures2(pNext=of_1_1)
        vk.vkGetPhysicalDeviceFeatures2(self._physical, features)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self._family, pQueuePriorities=[1.0])
        description = vk.VkDeviceCreateInfo(pNext=features, pQueueCreateInfos=[queue])
        self._device = vk.vkCreateDevice(self._physical, description, None)
        self._queue = vk.vkGetDeviceQueue(self._device, self._family, 0)

    def _check_limits(self, dispatch: Dispatch) -> None:
        """Vulkan does not check its limits: to exceed one is undefined behaviour."""
        limits = self._properties.limits
        most, alignment = limits.maxComputeWorkGroupInvocations, limits.minStorageBufferOffsetAlignment
        if any(step.items_in_group > most for step in dispatch.steps):
            raise CannotRun(f"its groups exceed the {most} items of the device")
        for buffer in (each.resource for each in dispatch.bindings if isinstance(each.resource, Buffer)):
            if buffer.size > limits.maxStorageBufferRange or buffer.offset % alignment:
                raise CannotRun(f"the device cannot bind {buffer.size} bytes at offset {buffer.offset}")

    def _create(self, kind: str, **fields: object) -> Any:
        description = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        handle = getattr(vk, f"vkCreate{kind}")(self._device, description, None)
        self._cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self._device, handle, None)
        return handle

    def _buffer(self, data: bytes) -> tuple[Any, Any]:
        size = whole_words(len(data))
        buffer = self._create("Buffer", size=size, usage=_BUFFER_USAGE)
        memory = self._memory(vk.vkGetBufferMemoryRequirements(self._device, buffer), _MAPPABLE)
        vk.vkBindBufferMemory(self._device, buffer, memory, 0)
        view = vk.vkMapMemory(self._device, memory, 0, size, 0)
        view[:] = data.ljust(size, b"\0")
        return buffer, view

    def _allocate_image(self, image: Any) -> None:
        memory = self._memory(vk.vkGetImageMemoryRequirements(self._device, image), 0)
        vk.vkBindImageMemory(self._device, image, memory, 0)

    def _memory(self, needs: Any, wanted: int) -> Any:
        kinds = vk.vkGetPhysicalDeviceMemoryProperties(self._physical)
        flags = {n: kinds.memoryTypes[n].propertyFlags for n in range(kinds.memoryTypeCount)}
        usable = [n for n in flags if needs.memoryTypeBits >> n & 1 and flags[n] & wanted == wanted]
        kind = max(usable, key=lambda n: flags[n] & vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        description = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=kind)
        memory = vk.vkAllocateMemory(self._device, description, None)
        self._cleanup.callback(vk.vkFreeMemory, self._device, memory, None)
        return memory

    def _set_layout(self, bindings: list[Binding], number: int) -> Any:
        entries = [
            vk.VkDescriptorSetLayoutBinding(each.number, _DESCRIPTOR_TYPES[each.kind], 1, _COMPUTE)
            for each in bindings
            if each.descriptor_set == number
        ]
        return self._create("DescriptorSetLayout", pBindings=entries or None)

    def _descriptor_sets(
        self, bindings: list[Binding], buffers: list[Any], images: Images
    ) -> tuple[list[Any], Any]:
        count = max((each.descriptor_set for each in bindings), default=0) + 1
        layouts = [self._set_layout(bindings, number) for number in range(count)]
        sizes = [vk.VkDescriptorPoolSize(kind, len(bindings) + 1) for kind in _DESCRIPTOR_TYPES.values()]
        pool = self._create("DescriptorPool", maxSets=count, pPoolSizes=sizes)
        description = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        sets = vk.vkAllocateDescriptorSets(self._device, description)
        for descriptor_set, number, kind, resource in bindings:
            write = vk.VkWriteDescriptorSet(
                dstSet=sets[descriptor_set],
                dstBinding=number,
                descriptorCount=1,
                descriptorType=_DESCRIPTOR_TYPES[kind],
                **_contents(kind, resource, buffers, images),
            )
            vk.vkUpdateDescriptorSets(self._device, 1, [write], 0, None)
        return layouts, sets

    def _pipeline(self, module: Any, kernel: str, layout: Any, step: Step) -> Any:
        values = vk.ffi.new("uint32_t[]", list(step.specialisation.values()))
        entries = [vk.VkSpecializationMapEntry(key, 4 * n, 4) for n, key in enumerate(step.specialisation)]
        constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=4 * len(entries), pData=values)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=_COMPUTE, module=module, pName=kernel, pSpecializationInfo=constants
        )
        description = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self._device, None, 1, [description], None)[0]
        self._cleanup.callback(vk.vkDestroyPipeline, self._device, pipeline, None)
        return pipeline

    def _record(self, commands: Any, dispatch: Dispatch, buffers: list[Any]) -> None:
        module = self._create("ShaderModule", codeSize=len(dispatch.code), pCode=dispatch.code)
        images = Images(self._physical, self._create, self._allocate_image, commands)
        set_layouts, sets = self._descriptor_sets(dispatch.bindings, buffers, images)
        pushed = vk.VkPushConstantRange(_COMPUTE, 0, self._properties.limits.maxPushConstantsSize)
        layout = self._create("PipelineLayout", pSetLayouts=set_layouts, pPushConstantRanges=[pushed])
        compute = vk.VK_PIPELINE_BIND_POINT_COMPUTE
        vk.vkCmdBindDescriptorSets(commands, compute, layout, 0, len(sets), sets, 0, None)
        for step in dispatch.steps:
            vk.vkCmdBindPipeline(commands, compute, self._pipeline(module, dispatch.kernel, layout, step))
            if data := step.push_constants:
                vk.vkCmdPushConstants(commands, layout, _COMPUTE, 0, len(data), vk.ffi.from_buffer(data))
            vk.vkCmdDispatch(commands, *step.groups)
        images.copy_back()

    def _submit(self, commands: Any) -> None:
        vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
        vk.vkQueueWaitIdle(self._queue)


def _contents(
    kind: Descriptor, resource: Buffer | Image | Sampler, buffers: list[Any], images: Images
) -> dict[str, list[Any]]:
    """The field of `VkWriteDescriptorSet` that names the resource."""
    if isinstance(resource, Sampler):
        return {"pImageInfo": [vk.VkDescriptorImageInfo(sampler=images.sampler(resource))]}
    buffer = buffers[resource.memory]
    if isinstance(resource, Buffer):
        return {
            "pBufferInfo": [vk.VkDescriptorBufferInfo(buffer, resource.offset, whole_words(resource.size))]
        }
    if kind in (Descriptor.UNIFORM_TEXEL_BUFFER, Descriptor.STORAGE_TEXEL_BUFFER):
        return {"pTexelBufferView": [images.texel_view(resource, kind, buffer)]}
    view = images.view(resource, kind, buffer)
    return {"pImageInfo": [vk.VkDescriptorImageInfo(imageView=view, imageLayout=vk.VK_IMAGE_LAYOUT_GENERAL)]}
