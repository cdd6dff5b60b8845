"""CrewAI's hierarchical process on W1. It reads a request from each line of stdin, and answers on descriptor 3.

Tuned: employees' tool results are their answers, managers are offered only the tool that delegates, and two
hooks carry the parts of the report to the writer, so that no lead types them.
"""

import json
import os
import sys

from crewai import LLM, Agent, Crew, Process, Task
from crewai.hooks import register_after_tool_call_hook, register_before_tool_call_hook
from crewai.tools.agent_tools.agent_tools import AgentTools
from crewai_tools import MCPServerAdapter
from mcp import StdioServerParameters

setting = json.loads(sys.argv[1])
llm = LLM(model="scripted", provider="openai", base_url=setting["modelUrl"], api_key="not-a-real-key")
parts = {}


def keep_part(call):
    if call.tool_input.get("coworker") in setting["sources"]:
        parts[call.tool_input["coworker"]] = call.tool_result


def give_parts(call):
    if call.tool_input.get("coworker") == "writer":
        call.tool_input["context"] = "\n\n".join(parts.values())


def agent(role, tools):
    # Compaction would move the data to files, and reading those back takes more calls.
    goal = setting["jobs"][role]
    return Agent(role=role, goal=goal, backstory="", llm=llm, tools=tools, use_better_compaction=False)


def member(role, office):
    if role in setting["teams"]:
        delegate, _ask = AgentTools([member(name, office) for name in setting["teams"][role]]).tools()
        return agent(role, [delegate])
    tool = office[setting["tools"][role]]
    tool.result_as_answer = not role.endswith("analyst")
    return agent(role, [tool])


register_after_tool_call_hook(keep_part)
register_before_tool_call_hook(give_parts)

with MCPServerAdapter(StdioServerParameters(**setting["server"])) as office, os.fdopen(3, "w", 1) as answers:
    for request in sys.stdin:
        parts.clear()
        Crew(
            process=Process.hierarchical,
            manager_agent=agent("director", []),
            agents=[member(role, office) for role in setting["teams"]["director"]],
            tasks=[Task(description=request.strip(), expected_output="A confirmation.")],
            tracing=False,
        ).kickoff()
        print("done", file=answers)
