# Questions over handbook.yaml and chinese.yaml, with the passage that answers each. Model-labelled.
# Both sets were written before either was run. The ranking may be changed for the first, and never for the second.
first:
  Chinese words:
    试用期工资: 员工手册/试用期
    防静电手环: 深圳工厂/静电防护
    窜货罚款: 经销商政策/窜货
    备用金上限: 财务制度/备用金
    SRRC 型号核准: 研发规范/认证
    QA-DT: 研发规范/跌落测试
    贴片机吸嘴: 深圳工厂/设备保养
    公积金比例: 员工手册/公积金
    保证金多少: 经销商政策/加盟条件
    灰度推送: 研发规范/固件发布
  Chinese paraphrases:
    我老婆要生孩子了，我能请几天假？: 员工手册/生育
    不想干了要怎么走流程？: 员工手册/离职
    介绍朋友来上班有钱拿吗？: 员工手册/内部推荐
    刮大风还要去上班吗？: 深圳工厂/台风
    干活时受伤了怎么办？: 深圳工厂/工伤
    卖不动的货能退给总部吗？: 经销商政策/滞销品
    网店最低能卖多便宜？: 经销商政策/价格管理
    请顾客吃饭能花多少钱？: 财务制度/招待费
    一直要不回来的欠款怎么处理？: 财务制度/坏账
    系统半夜挂了谁来管？: 研发规范/值班
  English to Chinese:
    How long is the probation period for new staff?: 员工手册/试用期
    Is there a lunch allowance?: 员工手册/餐补
    Where are flammable chemicals stored in the factory?: 深圳工厂/化学品
    What is paid extra for the night shift?: 深圳工厂/夜班
    How do we dispose of scrapped lithium cells?: 深圳工厂/废料
    What rebate does a dealer get?: 经销商政策/返利
    Who pays for a dealer's advertising?: 经销商政策/广告支持
    Over how many years is equipment depreciated?: 财务制度/固定资产
    When are dollar receipts converted?: 财务制度/外汇
    May we use open source licences in products?: 研发规范/开源软件
  Chinese to English:
    拆封的耳机还能退吗？: returns/Hygiene exceptions
    退款多久到账？: returns/Refund timing
    显示器有坏点能换吗？: warranty/Dead pixels
    设备进水还保修吗？: warranty/Liquid damage
    包裹丢了怎么办？: shipping/Lost parcels
    买多少钱可以免运费？: shipping/Free delivery
held-out:
  Chinese words:
    婚假天数: 员工手册/婚假
    年终奖发放: 员工手册/年终奖
    疏散演练集合地点: 深圳工厂/消防演习
    助焊剂: 深圳工厂/化学品
    陈列样机: 经销商政策/样机
    季度返利: 经销商政策/返利
    会计凭证保存: 财务制度/档案
    结汇: 财务制度/外汇
    pull request 几个人批准: 研发规范/代码评审
    GPL 许可: 研发规范/开源软件
  Chinese paraphrases:
    单位会安排看身体吗？: 员工手册/体检
    吃饭有补助吗？: 员工手册/餐补
    自己去考证公司给出钱吗？: 员工手册/培训
    住的地方能自己做饭吗？: 深圳工厂/宿舍
    客户想来厂里看看要办什么手续？: 深圳工厂/访客
    想开一家你们的店需要什么？: 经销商政策/加盟条件
    把货卖到别的省会怎样？: 经销商政策/窜货
    代理协议快结束了怎么延长？: 经销商政策/续约
    部门手头能留多少现金？: 财务制度/备用金
    产品摔一下会不会坏是怎么验的？: 研发规范/跌落测试
  English to Chinese:
    How much leave do I get when I marry?: 员工手册/婚假
    How much notice must I give to resign?: 员工手册/离职
    Is there a reward for referring a candidate?: 员工手册/内部推荐
    Does the plant close in a typhoon?: 深圳工厂/台风
    How many people share a dormitory room?: 深圳工厂/宿舍
    What is the lowest price a dealer may ask online?: 经销商政策/价格管理
    Can a dealer swap goods that do not sell?: 经销商政策/滞销品
    When is a bad debt written off?: 财务制度/坏账
    How long are accounting vouchers kept?: 财务制度/档案
    How is new firmware rolled out?: 研发规范/固件发布
  Chinese to English:
    组装好的家具退货要扣多少钱？: returns/Restocking fee
    别人送的礼物可以换吗？: returns/Gifts
    桌子的电机保几年？: warranty/Desks and chairs
    维修期间有备用机吗？: warranty/Loan equipment
    加急订单几点前下单当天发？: shipping/Cut-off times
    寄到瑞士谁付关税？: shipping/Customs
