"""What code says in a report. The English is the key."""

import re
from collections.abc import Iterable

from tallyclaw.reports.document import Language

_CHINESE = {
    "In short": "要点",
    "Contents": "目录",
    "Method": "方法",
    "Limits": "局限",
    "Data quality": "数据质量",
    "Sources": "数据来源",
    "Queries": "查询",
    "Query {number}": "查询 {number}",
    "Notes": "备注",
    "Accepted risks": "已接受的风险",
    "Accepted on {day}: {note}": "已于 {day} 接受：{note}",
    "For {reader}": "读者：{reader}",
    "Caveat": "注意",
    "Check this": "请核实",
    "Draft, not cleared to publish": "草稿，尚未通过发布审核",
    "Published, version {version}": "已发布，第 {version} 版",
    "Each figure is checked against its query": "每个数字均已对照其查询核对",
    "A small number after a figure names its query. ° means computed in Python, and ⚠ unverified.": "数字后的小号编号指向其查询。° 表示由 Python 计算，⚠ 表示未通过核对。",
    "Run again on new data. Its sections were chosen for the earlier data.": "已用新数据重新运行。各节内容是根据先前的数据选定的。",
    "Of the earlier data: {text}": "基于先前的数据：{text}",
    "The first {shown} of {count} rows.": "共 {count} 行，显示前 {shown} 行。",
    "The first {shown} of {count} columns.": "共 {count} 列，显示前 {shown} 列。",
    "{table}, from {file}, with the fingerprint {fingerprint}.": "{table}，来自 {file}，指纹 {fingerprint}。",
    "Report": "报告",
    "Rows": "行数",
    "Column": "列",
    "Table": "表",
    "Blanks": "空值数",
    "Repeated rows": "重复行数",
    "Share (%)": "占比 (%)",
    "Total {name}": "{name}合计",
    "Sum of {name}": "{name}之和",
    "Average {name}": "平均{name}",
    "Outliers of {name}": "{name}离群值个数",
    "Negative {name}": "{name}负值个数",
    "{name} of the peak {period}": "{name}的{period}峰值",
    "{name} of a typical {period}": "{name}的{period}中位数",
    "{what} is {value}.": "{what}为 {value}。",
    "Median {name}": "{name}中位数",
    "Highest {name}": "{name}最大值",
    "Highest": "最大值",
    "Lower quarter of {name}": "{name}下四分位",
    "Upper quarter of {name}": "{name}上四分位",
    "Correlation": "相关系数",
    "From": "起",
    "To": "止",
    "day": "日",
    "week": "周",
    "month": "月",
    "year": "年",
    "hour of {name}": "{name}的小时",
    "weekday of {name}": "{name}的星期",
    "An overview of {table}": "{table}概览",
    "{table} has {rows} rows.": "{table}共有 {rows} 行。",
    "{table} has {rows} rows, from {first} to {last}.": "{table}共有 {rows} 行，时间从 {first} 到 {last}。",
    "Its columns are {names}.": "各列为：{names}。",
    "The tables": "各表",
    "{top} is the largest, with {rows} rows.": "{top}最大，有 {rows} 行。",
    "{top} accounts for {share} of {what}": "{top}占{what}的 {share}",
    "the rows": "总行数",
    "By {group}, {top} comes first with {value}, which is {share} of {what}.": "按{group}看，{top}居首，为 {value}，占{what}的 {share}。",
    "{second} follows with {next}.": "其次是{second}，为 {next}。",
    "{what} by {group}": "各{group}的{what}",
    "{what} over time": "{what}的变化",
    "By {period}, the peak is {value}, at {when}.": "按{period}看，峰值为 {value}，出现在 {when}。",
    "A typical {period} has {usual}.": "每{period}的中位数为 {usual}。",
    "{what} is highest for {top}": "{top}的{what}最高",
    "By {group}, {what} is highest for {top}, at {value}, against {overall} over all rows.": "按{group}看，{top}的{what}最高，为 {value}，而全部数据为 {overall}。",
    "It is lowest for {last}, at {low}.": "{last}最低，为 {low}。",
    "Groups of fewer than {count} rows are left out.": "少于 {count} 行的分组未列入。",
    "How {name} is spread": "{name}的分布",
    "Half of the values of {name} lie between {low} and {high}, and the median is {median}. The highest is {top}.": "{name}有一半的值介于 {low} 与 {high} 之间，中位数为 {median}，最大值为 {top}。",
    "{what} at each level of {other}": "{other}各档的{what}",
    "Where {other} is highest ({top}), {what} is {high}. Where it is lowest ({bottom}), that is {low}.": "{other}最高的一档（{top}），{what}为 {high}；最低的一档（{bottom}）为 {low}。",
    "Where the blanks are": "空值在哪里",
    "{column} has the most blanks: {count}, or {share} of the rows.": "{column}的空值最多，有 {count} 个，占总行数的 {share}。",
    "No column had a blank when this was first written.": "撰写本报告时，各列均无空值。",
    "Rows that repeat another in every column: {count}.": "各列完全重复的行有 {count} 行。",
    "Values of {name} far above the rest: {count}, up to {top}.": "{name}有 {count} 个值远高于其余，最大为 {top}。",
    "Negative values of {name}: {count}.": "{name}有 {count} 个负值。",
    '{name} has "{usual}" and "{rare}", which may be one value.': "{name}中的“{usual}”与“{rare}”可能是同一个值。",
    "{name} has nothing between {before} and {after}.": "{name}在 {before} 与 {after} 之间没有数据。",
    "{name} is the same in every row.": "{name}在每一行都相同。",
    "{name} is empty.": "{name}为空。",
    "Code wrote this report, with no model. It chose what to show by how far the groups differ, and every figure is a cell of a query over all of the rows.": "本报告由代码生成，未使用模型。内容按各组差异的大小选定，每个数字都来自对全部数据的查询。",
    "It shows what goes together, and not what causes what. Code knows the columns only by their names, and nothing of how the data was collected.": "报告只说明关联，不说明因果。代码只根据列名理解各列，并不了解数据的采集方式。",
    "A model chose the queries and wrote the words. Code checked each figure against its query.": "查询和文字由模型完成，每个数字均由代码对照其查询核对。",
    "What lies behind {name}": "{name}的影响因素",
    "Where high {name} come from": "高{name}从何而来",
    "Where low {name} come from": "低{name}从何而来",
    "the share of high {name}": "高{name}比例",
    "the share of low {name}": "低{name}比例",
    "the rate of {value} in {name}": "{name}为“{value}”的比例",
    "The first {period} is far below the others, so the data may hold only a part of it.": "第一个{period}的值远低于其余，数据可能只包含其中一部分。",
    "The last {period} is far below the others, so the data may hold only a part of it.": "最后一个{period}的值远低于其余，数据可能只包含其中一部分。",
    "Rate (%)": "比例 (%)",
    "Threshold": "阈值",
    "Rows that count": "符合的行数",
    "Share of all {name} (%)": "占{name}总额 (%)",
    "A high {name} here is one of {threshold} or more, which is about the top tenth. There are {count}.": "这里的高{name}指不低于 {threshold}，约为最高的十分之一，共 {count} 行。",
    "A low {name} here is one of {threshold} or less, which is about the bottom tenth, or more where many tie. There are {count}.": "这里的低{name}指不高于 {threshold}，约为最低的十分之一（相同值较多时会更多），共 {count} 行。",
    "They make up {share} of all {name}.": "它们占{name}总额的 {share}。",
    "In number, most come from {top}: {share} of them.": "按数量看，来自{top}的最多，占 {share}。",
    "Over all {rows} rows, {what} is {overall}.": "在全部 {rows} 行中，{what}为 {overall}。",
    "Where {group} is {label}, the highest {name} in {rows} rows is {top}. If it is not recorded there, figures that include those rows are too low.": "{group}为{label}的 {rows} 行中，{name}最高仅为 {top}。若该情形下并未记录，含这些行的数字会偏低。",
    "No other column makes a clear difference to it.": "其他各列对它都没有明显影响。",
    "The answer": "回答",
}


def language_of(texts: Iterable[str]) -> Language:
    text = " ".join(texts)
    return "zh" if len(re.findall("[\u4e00-\u9fff]", text)) * 3 > len(re.findall("[a-zA-Z]", text)) else "en"


class Phrases:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.space = "" if language == "zh" else " "

    def __call__(self, english: str, /, **values: object) -> str:
        """With no values, it is the template itself."""
        phrase = {"en": english, "zh": _CHINESE[english]}[self.language]
        return phrase.format(**values) if values else phrase

    def plural(self, name: str) -> str:
        if self.language == "zh" or name.endswith("s"):
            return name
        return re.sub("(?<=[^aeiou])y$", "ie", name) + "s" if re.fullmatch("[a-z]+[^hx]", name) else f"values of {name}"

    def listed(self, names: Iterable[str]) -> str:
        return ("、" if self.language == "zh" else ", ").join(names)
