package mock

import (
	"math/rand/v2"
	"strings"
)

// Language is a vocabulary from which Prose draws.
type Language struct {
	// glue words are frequent, as in real text; the others are drawn evenly.
	glue, words        []string
	space, comma, stop string
}

// The languages of Prose.
var (
	English = Language{glue: strings.Fields(englishGlue), words: strings.Fields(englishWords), space: " ", comma: ", ", stop: ". "}
	Chinese = Language{glue: strings.Fields(chineseGlue), words: strings.Fields(chineseWords), comma: "，", stop: "。"}
)

// Prose returns exactly chars code points of sentences that mean nothing and do
// not repeat: healthy text of any length. The same seed gives the same text.
func Prose(language Language, seed uint64, chars int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	out := make([]rune, 0, chars)
	put := func(s string) { out = append(out, []rune(s)...) }
	for len(out) < chars {
		for left := 6 + random.IntN(14); left > 0; left-- {
			if random.IntN(5) < 2 {
				put(language.glue[random.IntN(len(language.glue))] + language.space)
			}
			put(language.words[random.IntN(len(language.words))])
			switch {
			case left == 1:
				put(language.stop)
			case random.IntN(7) == 0:
				put(language.comma)
			default:
				put(language.space)
			}
		}
		if random.IntN(4) == 0 {
			put("\n\n")
		}
	}
	return string(out[:chars])
}

const englishGlue = `the a of to and in is that for it with as on but if then so not by this we or from when each`

const englishWords = `
account adapter address agent amount answer archive argument array attempt backup balance batch border branch bridge
bucket budget buffer build bundle cache caller canvas change channel check child choice circle client clock cluster
column command comment commit compiler config context copy corner counter cursor cycle daemon deadline debt default
delay depth design detail device digest disk domain draft driver edge editor effect engine entry error event example
export factor failure feature field figure filter fixture flag folder format frame garden gateway graph group handler
harbour header height helper history hook host image import index input invoice island journal kernel label ladder layer
layout leader ledger length letter library limit link list loader lock margin market matrix member memory method metric
mirror module monitor network node notice number object offset option order origin output owner packet page parent
parser patch path pattern payload period pipeline pixel planet plugin pointer policy pool prefix price process profile
proof query queue quota range reader record region release replica report request result river route runner sample
schema scope screen script sector segment sensor server session shadow signal socket source stack status storage string
suffix switch symbol table target task template thread ticket timer token trace tree update value vector version volume
weight window worker writer accepts adds allows appends assumes avoids begins breaks calls carries clears closes compares
covers creates decodes drops emits expects explains fails finds follows grows hides holds ignores joins keeps leaves
loads marks merges misses moves needs opens prints reads rejects removes renames returns rounds saves sends shares skips
sorts splits starts stores takes tracks trims uses waits wraps absent active blank broken careful cheap clean common
correct current dirty double early empty equal exact final first fresh global hidden inner large late local longer
manual minor narrow nested newer older optional outer partial plain private public quick quiet random rare remote
safe second short silent simple slow small spare stable stale strict third unique unused valid visible whole wide wrong
already always barely before between during either however instead maybe never often perhaps rather since unless until`

const chineseGlue = `的 了 在 是 和 把 被 就 也 都 而 但 再 先 从 对 会 要 能 不 这个 那么 如果 因为 所以`

const chineseWords = `
账户 地址 代理 数量 答案 归档 参数 数组 备份 余额 批次 边界 分支 桥梁 预算 缓冲 构建 缓存 画布 变更 通道 选择 客户 时钟
集群 命令 注释 提交 编译 配置 副本 角落 计数 光标 周期 期限 延迟 深度 设计 细节 设备 摘要 磁盘 领域 草稿 驱动 效果 引擎
条目 错误 事件 示例 导出 因素 故障 功能 字段 图表 过滤 标志 目录 格式 框架 花园 网关 港口 高度 历史 钩子 主机 镜像 索引
输入 发票 岛屿 日志 内核 标签 阶梯 布局 长度 信件 限制 链接 列表 市场 矩阵 成员 内存 方法 指标 模块 监控 网络 节点 通知
对象 偏移 选项 顺序 来源 页面 补丁 路径 模式 负载 管道 像素 行星 插件 指针 策略 前缀 价格 进程 证明 查询 队列 范围 记录
区域 版本 报告 请求 结果 河流 路由 样本 屏幕 脚本 片段 会话 阴影 信号 状态 存储 后缀 开关 符号 目标 任务 模板 线程 令牌
向量 容量 权重 窗口 接受 增加 允许 追加 假设 避免 开始 破坏 调用 携带 清除 关闭 比较 覆盖 创建 解码 丢弃 发送 期望 解释
失败 找到 跟随 增长 隐藏 持有 忽略 连接 保留 离开 加载 合并 遗漏 移动 需要 打开 打印 读取 拒绝 删除 返回 保存 共享 跳过
排序 拆分 启动 跟踪 裁剪 使用 等待 包装 缺少 活跃 空白 损坏 仔细 便宜 干净 常见 正确 当前 重复 提前 相等 精确 最终 首先
新鲜 全局 巨大 本地 手动 次要 狭窄 嵌套 陈旧 可选 外部 局部 普通 私有 公开 快速 安静 随机 罕见 远程 安全 简短 沉默 简单
缓慢 微小 稳定 严格 唯一 有效 可见 完整 宽阔 已经 总是 几乎 之前 期间 然而 或许 从未 经常 除非 直到 温度 湿润 森林 铁轨
燃料 航班 仓库 货架 订单 医院 药品 课程 考试 乐谱 颜色 纹理 季节 粮食 渔船 灯塔 隧道 城墙 邮局 钥匙 玻璃 陶瓷 纺织 雕刻`
